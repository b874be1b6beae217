//go:build unix

package main

import (
	"fmt"
	"log"
	"math"
	"path/filepath"
)

func nasRaces() []race {
	all := []race{{"nas, one cell a stage", nas(1, widths[0])}, {"nas, five cells a stage", nas(5, widths[0])}}
	for _, width := range widths[1:] {
		all = append(all, race{fmt.Sprintf("nas, one cell a stage, width %d", width), nas(1, width)})
	}
	return all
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
			its := execute(b.python, "-B", peer("nas_torch.py"), "--arch="+arch, fmt.Sprint("--cells=", cells), fmt.Sprint("--channels=", channels))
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
