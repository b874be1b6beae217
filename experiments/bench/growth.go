//go:build unix

package main

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"
)

// The stages' races are at a usual number of rows, and at ten times that.
const usualRows, manyRows = 1000, 10_000

func growthRaces() []race {
	all := []race{{"batches of 50,", smallBatches}}
	for _, s := range stageGrowths {
		all = append(all, race{"stage " + s.stage, s.race})
	}
	return append(all, race{"command", commandGrowth})
}

const everyStage = `datasets:
  digits: {use: mnist, classes: [1, 7]}
  sample: {use: sample, from: digits, n: %d}
  standard: {use: mnist, classes: [1, 7], normalize: standard}
  dense: {use: sample, from: standard, n: %[1]d}
  function: {use: function, name: ackley, dim: 5, n: %[1]d}
models:
  net: {use: mlp}
  tanh: {use: mlp, activation: tanh}
  kernel: {use: matern52}
solvers:
  gradient_flow: &flow {use: gradient_flow, model: net, data: sample, loss: logistic, time: 1000, checkpoints: 20}
  tanh_flow: {<<: *flow, model: tanh}
  stochastic_gradient_flow: {<<: *flow, use: stochastic_gradient_flow, batch_size: 100, interval: 10}
  gradient_descent: {use: gradient_descent, model: net, data: sample, loss: logistic,
    rate: 10, steps: 100, checkpoints: 1}
  descent_on_batches: &batches {use: gradient_descent, model: net, data: sample, loss: logistic,
    rate: 1, epochs: 10, batch_size: 50, checkpoints: 1}
  descent_on_dense_batches: {<<: *batches, data: dense}
  kernel_ridge: {use: kernel_ridge, model: kernel, data: function, lambda: 1e-4}
bounds:
  u2_alone: {use: loss_path_kernel, run: gradient_flow, terms: [u2]}
  gene: {use: gene, run: gradient_flow}
  infinite_width: {use: infinite_width, run: gradient_flow}
  ntk_cao_gu: {use: ntk_cao_gu, run: gradient_flow}
  ntk_arora: {use: ntk_arora, run: gradient_flow}
  spectral_norm: {use: spectral_norm, run: gradient_flow}
  norm_constrained: {use: norm_constrained, run: tanh_flow}
  vc_dimension: {use: vc_dimension, run: gradient_flow}
  stability: {use: stability, run: gradient_flow, lipschitz: 1, smoothness: 1}
  sobolev: {use: sobolev, run: kernel_ridge}
analyses:
  kernel_machine: {use: kernel_machine, run: gradient_flow}`

// smallBatches is two of the stages' races, with the share of the peak.
func smallBatches(b *bench) {
	spec := b.spec(everyStage, manyRows)
	descend := func(inputs, stage string) {
		ours := fastest(tries, func() timing { return b.alone(spec, stage) })
		ours = ours.doing(b.operations(spec, "--only="+stage))
		its := fastest(tries, func() timing { return b.script("stages.py", stage, fmt.Sprint(manyRows)) })
		b.report(lap{fmt.Sprintf("%s, n=%d", inputs, manyRows), tunedTorch, ours, its})
	}
	descend("sparse", "descent_on_batches")
	descend("dense", "descent_on_dense_batches")
}

// A stageGrowth names a stage of everyStage, how its work grows with the rows, and its peer if it has one.
type stageGrowth struct{ stage, work, peer string }

var stageGrowths = []stageGrowth{
	{"sample", "n", ""},
	{"function", "n", ""},
	{"gradient_flow", "n", ""},
	{"stochastic_gradient_flow", "n", ""},
	{"gradient_descent", "n", tunedTorch},
	{"descent_on_batches", "n", tunedTorch},
	{"descent_on_dense_batches", "n", tunedTorch},
	{"kernel_ridge", "n²", ""},
	{"u2_alone", "n", ""},
	{"gene", "n", ""},
	{"kernel_machine", "n", ""},
	{"infinite_width", "n²", ""},
	{"ntk_cao_gu", "n³", ""},
	{"ntk_arora", "n³", "SciPy"},
	{"spectral_norm", "n", "SciPy"},
	{"norm_constrained", "n", ""},
	{"vc_dimension", "1", ""},
	{"stability", "1", ""},
	{"sobolev", "n", ""},
}

// race times the stage alone, at both sizes.
func (s stageGrowth) race(b *bench) {
	usual := b.alone(b.spec(everyStage, usualRows), s.stage)
	large := b.alone(b.spec(everyStage, manyRows), s.stage)
	b.report(lap{"", "itself at ten times n; work grows as " + s.work, usual, large})
	if s.peer == "" {
		return
	}
	b.report(lap{"", s.peer, usual, b.script("stages.py", s.stage, fmt.Sprint(usualRows))})
	b.report(lap{fmt.Sprint("at n=", manyRows), s.peer, large, b.script("stages.py", s.stage, fmt.Sprint(manyRows))})
}

// commands have words in capitals for the spec, and for the flags that name the cache and the output folder.
var commands = []string{
	"check SPEC",
	"plan SPEC CACHE OUT",
	"show SPEC fit --csv OUT",
	"lock SPEC CACHE",
	"verify SPEC CACHE",
	"cache stats CACHE",
	"cache check CACHE",
	"cache gc --max-size=0 CACHE",
}

// commandGrowth times each command on a cached sweep of 10,000 jobs, and on one of ten times as many.
func commandGrowth(b *bench) {
	usual := b.timeCommands(10_000)
	large := b.timeCommands(100_000)
	shorten := strings.NewReplacer(" SPEC", "", " CACHE", "", " OUT", "")
	for i, command := range commands {
		b.report(lap{"`" + shorten.Replace(command) + "`", "itself on ten times the jobs", usual[i], large[i]})
	}
}

func (b *bench) timeCommands(jobs int) (times []timing) {
	spec := b.smallFits(jobs)
	b.cold(spec)
	words := map[string]string{"SPEC": spec, "CACHE": "--cache=" + b.path("cache"), "OUT": "--out=" + b.path("out")}
	for _, command := range commands {
		args := strings.Fields(command)
		for i, arg := range args {
			args[i] = cmp.Or(words[arg], arg)
		}
		syscall.Sync() // Otherwise only the larger cache would have reached the disk.
		times = append(times, execute(b.binary, args...))
	}
	return times
}
