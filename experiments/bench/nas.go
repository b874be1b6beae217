//go:build unix

package main

import (
	"encoding/csv"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func nasRaces() []race {
	all := []race{{"nas, one cell a stage", nas(1, widths[0])}, {"nas, five cells a stage", nas(5, widths[0])}}
	for _, width := range widths[1:] {
		all = append(all, race{fmt.Sprintf("nas, one cell a stage, width %d", width), nas(1, width)})
	}
	return append(all,
		race{"zero_cost", zeroCost}, race{"the memory of zero_cost,", zeroCostGrowth}, race{"gene, every: 20", every})
}

// nas scores ten random connected cells, each as a whole run of one epoch on 2,560 images: ten steps
// with a probe of 600. The run also scores its training and test rows twice, which the peer does not.
func nas(cells, channels int) func(*bench) []lap {
	return func(b *bench) []lap {
		if b.cifar == "" {
			log.Print("skipping a race that needs -cifar")
			return nil
		}
		const count, steps = 10, 10
		mean := lap{"(geometric mean of ten)", "PyTorch", timing{seconds: 1}, timing{seconds: 1}}
		for draw, done := 0, 0; done < count; draw++ {
			ours := b.cold(b.spec(`datasets:
  images: {use: cifar10, path: %q, normalize: standard}
  train: {use: sample, from: images, n: 2560, n_test: 256}
models: {net: {use: nas_bench_201, draw: %d, cells: %d, channels: %d}}
solvers:
  sgd: {use: gradient_descent, model: net, data: train, loss: cross_entropy, rate: 0.01, steps: %d, checkpoints: 1,
    batch_size: 256, momentum: 0.9, nesterov: true, weight_decay: 5e-4, augment: true}
bounds: {score: {use: gene, run: sgd, estimator: probe}}`, must(filepath.Abs(b.cifar)), draw, cells, channels, steps))
			if b.result("score", "outcome").String(0) != "trained" {
				continue
			}
			arch := b.result("net", "arch").String(0)
			its := execute(b.python, "-B", peer("nas_torch.py"), "--arch="+arch,
				fmt.Sprint("--cells=", cells), fmt.Sprint("--channels=", channels))
			its.seconds = steps * (its.field("train_seconds") + its.field("probe_seconds"))
			log.Printf("%s: %s, and the peer %s", arch, ours.time(), its.time())
			for total, one := range map[*timing]timing{&mean.ours: ours, &mean.its: its} {
				total.seconds, total.peak = total.seconds*math.Pow(one.seconds, 1./count), max(total.peak, one.peak)
			}
			done++
		}
		return []lap{mean}
	}
}

// zeroCost scores the same random cells on both sides, each with draws of its own.
func zeroCost(b *bench) []lap {
	ours := b.cold(b.zeroCostSpec(30))
	cells := filepath.Join(b.dir, "cells.txt")
	must(0, os.WriteFile(cells, []byte(strings.Join(b.result("net", "arch").Texts, "\n")), 0o666))
	its := execute(b.python, "-B", peer("zerocost_torch.py"), cells)
	its.seconds = 0
	for _, row := range must(csv.NewReader(strings.NewReader(its.output)).ReadAll())[1:] {
		its.seconds += must(strconv.ParseFloat(row[len(row)-1], 64))
	}
	return []lap{{"of 30 cells", "PyTorch", ours, its}}
}

func zeroCostGrowth(b *bench) (laps []lap) {
	for _, cells := range []int{1000, 15625} {
		laps = append(laps, lap{what: fmt.Sprint(cells, " cells"), ours: b.cold(b.zeroCostSpec(cells))})
	}
	return laps
}

func (b *bench) zeroCostSpec(cells int) string {
	return b.spec(`sweep: {draw: {range: %d}}
models: {net: {use: nas_bench_201, draw: $draw}}
bounds: {scores: {use: zero_cost, model: net}}`, cells)
}

// every races gene against itself. It is one cell of nas-paper, with epochs of 20 steps.
func every(b *bench) []lap {
	if b.cifar == "" {
		log.Print("skipping a race that needs -cifar")
		return nil
	}
	run := func(steps int) (timing, []float64) {
		t := b.cold(b.spec(`datasets:
  images: {use: cifar10, path: %q, normalize: standard}
  train: {use: sample, from: images, n: 5000, n_test: 0}
models: {net: {use: nas_bench_201, pool: %q, draw: 0}}
solvers:
  sgd: {use: gradient_descent, model: net, data: train, loss: cross_entropy, rate: 0.01, epochs: 2, checkpoints: 2,
    batch_size: 256, momentum: 0.9, nesterov: true, weight_decay: 5e-4, augment: true}
bounds: {score: {use: gene, run: sgd, estimator: probe, every: %d}}`,
			must(filepath.Abs(b.cifar)), must(filepath.Abs("experiments/nas-paper/pool-3.txt")), steps))
		return t, b.result("score", "u_sgd").Floats
	}
	sparse, estimates := run(20)
	dense, truths := run(1)
	log.Printf("u_sgd is %.4g with every: 20, and %.4g with every: 1", estimates, truths)
	return []lap{{"", "boundlab, every: 1", sparse, dense}}
}
