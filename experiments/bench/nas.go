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
	all := []race{
		{"nas, one cell a stage", withCIFAR(nas(1, widths[0]))},
		{"nas, five cells a stage", withCIFAR(nas(5, widths[0]))},
	}
	for _, width := range widths[1:] {
		all = append(all, race{fmt.Sprintf("nas, one cell a stage, width %d", width), withCIFAR(nas(1, width))})
	}
	return append(all,
		race{"zero_cost", zeroCost},
		race{"the memory of zero_cost,", zeroCostMemory},
		race{"gene, every: 20", withCIFAR(geneEvery)},
	)
}

const nasSpec = `datasets:
  images: {use: cifar10, path: %q, normalize: standard}
  train: {use: sample, from: images, n: 2560, n_test: 256}
models: {net: {use: nas_bench_201, draw: %d, cells: %d, channels: %d}}
solvers:
  sgd: {use: gradient_descent, model: net, data: train, loss: cross_entropy, rate: 0.01, steps: %d, checkpoints: 1,
    batch_size: 256, momentum: 0.9, nesterov: true, weight_decay: 5e-4, augment: true}
bounds: {score: {use: gene, run: sgd, estimator: probe}}`

// nas scores ten random connected cells, each as a whole run of one epoch on 2,560 images: ten steps
// with a probe of 600. The run also scores its training and test rows twice, which the peer does not.
func nas(cells, channels int) func(*bench) {
	const count, steps = 10, 10
	return func(b *bench) {
		var allOurs, allIts []timing
		for draw := 0; len(allOurs) < count; draw++ {
			ours := b.cold(b.spec(nasSpec, b.cifar, draw, cells, channels, steps))
			if b.result("score", "outcome").String(0) != "trained" {
				continue
			}
			arch := b.result("net", "arch").String(0)
			its := b.wholeScript("nas_torch.py", "--arch="+arch,
				fmt.Sprint("--cells=", cells), fmt.Sprint("--channels=", channels))
			its.seconds = steps * (its.field("train_seconds") + its.field("probe_seconds"))
			log.Printf("%s: %s, and the peer %s", arch, ours.time(), its.time())
			allOurs = append(allOurs, ours)
			allIts = append(allIts, its)
		}
		b.report(lap{"(geometric mean of ten)", "PyTorch", geometricMean(allOurs), geometricMean(allIts)})
	}
}

// geometricMean is that of the times, with the most memory.
func geometricMean(all []timing) timing {
	mean := timing{seconds: 1}
	for _, t := range all {
		mean.seconds *= math.Pow(t.seconds, 1/float64(len(all)))
		mean.resident = max(mean.resident, t.resident)
	}
	return mean
}

const zeroCostSpec = `sweep: {draw: {range: %d}}
models: {net: {use: nas_bench_201, draw: $draw}}
bounds: {scores: {use: zero_cost, model: net}}`

// zeroCost scores the same random cells on both sides, each with draws of its own.
func zeroCost(b *bench) {
	ours := b.cold(b.spec(zeroCostSpec, 30))
	cells := strings.Join(b.result("net", "arch").Texts, "\n")
	check(os.WriteFile(b.path("cells.txt"), []byte(cells), 0o666))

	// The peer prints a header, and then a row for each cell that ends in its seconds.
	its := b.wholeScript("zerocost_torch.py", b.path("cells.txt"))
	rows := must(csv.NewReader(strings.NewReader(its.output)).ReadAll())
	its.seconds = 0
	for _, row := range rows[1:] {
		its.seconds += must(strconv.ParseFloat(row[len(row)-1], 64))
	}
	b.report(lap{"of 30 cells", "PyTorch", ours, its})
}

// zeroCostMemory shows what a run keeps for each cell. A network of the usual size would hide that.
func zeroCostMemory(b *bench) {
	tiny := []string{
		"models.net.cells=1", "models.net.channels=2", "bounds.scores.batch=2", "bounds.scores.shape=[3, 8, 8]",
	}
	for _, cells := range []int{1000, 15625} {
		ours := b.cold(b.spec(zeroCostSpec, cells), tiny...)
		b.report(lap{what: fmt.Sprint(cells, " cells"), ours: ours})
	}
}

const geneSpec = `datasets:
  images: {use: cifar10, path: %q, normalize: standard}
  train: {use: sample, from: images, n: 2560, n_test: 0}
models: {net: {use: nas_bench_201, pool: %q, draw: 0}}
solvers:
  sgd: {use: gradient_descent, model: net, data: train, loss: cross_entropy, rate: 0.01, epochs: 4, checkpoints: 2,
    batch_size: 256, momentum: 0.9, nesterov: true, weight_decay: 5e-4, augment: true}
bounds: {score: {use: gene, run: sgd, estimator: probe, every: %d}}`

// geneEvery races gene against itself. It is one cell of nas-paper, for 40 steps.
func geneEvery(b *bench) {
	pool := must(filepath.Abs(filepath.Join("experiments", "nas-paper", "pool-3.txt")))
	run := func(every int) timing {
		t := b.cold(b.spec(geneSpec, b.cifar, pool, every))
		log.Printf("with every: %d, u_sgd is %.4g after %.1f processor seconds",
			every, b.result("score", "u_sgd").Floats, t.processor)
		return t
	}
	b.report(lap{"", "boundlab, every: 1", run(20), run(1)})
}
