//go:build unix

package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
)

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

// smallBatches is two of stageGrowth's races, with the share of the peak.
func smallBatches(b *bench) (laps []lap) {
	spec := b.spec(everyStage, 10_000)
	for _, s := range []struct{ inputs, stage string }{
		{"sparse", "descent_on_batches"}, {"dense", "descent_on_dense_batches"},
	} {
		ours := b.alone(spec, s.stage).doing(b.operations(spec, "--only="+s.stage))
		laps = append(laps, lap{s.inputs + ", n=10000", torch, ours, b.script("stages.py", s.stage, "10000")})
	}
	return laps
}

// stageGrowth times each stage alone, at n = 1,000 and at ten times that.
func stageGrowth(b *bench) (laps []lap) {
	for _, s := range []struct{ stage, work, peer string }{
		{"sample", "n", ""}, {"function", "n", ""}, {"gradient_flow", "n", ""}, {"stochastic_gradient_flow", "n", ""},
		{"gradient_descent", "n", torch}, {"descent_on_batches", "n", torch},
		{"descent_on_dense_batches", "n", torch}, {"kernel_ridge", "n²", ""},
		{"u2_alone", "n", ""}, {"gene", "n", ""}, {"kernel_machine", "n", ""},
		{"infinite_width", "n²", ""}, {"ntk_cao_gu", "n³", ""}, {"ntk_arora", "n³", "SciPy"}, {"spectral_norm", "n", "SciPy"},
		{"norm_constrained", "n", ""}, {"vc_dimension", "1", ""}, {"stability", "1", ""}, {"sobolev", "n", ""},
	} {
		usual, large := b.alone(b.spec(everyStage, 1000), s.stage), b.alone(b.spec(everyStage, 10_000), s.stage)
		laps = append(laps, lap{s.stage, "itself at ten times n; work grows as " + s.work, usual, large})
		if s.peer != "" {
			laps = append(laps, lap{s.stage, s.peer, usual, b.script("stages.py", s.stage, "1000")},
				lap{s.stage + " at n=10000", s.peer, large, b.script("stages.py", s.stage, "10000")})
		}
	}
	return laps
}

// commandGrowth times each command on a cached sweep of 10,000 jobs, and on one of ten times as many.
func commandGrowth(b *bench) (laps []lap) {
	commands := []string{"check SPEC", "plan SPEC CACHE OUT", "show SPEC fit --csv OUT",
		"lock SPEC CACHE", "verify SPEC CACHE",
		"cache stats CACHE", "cache check CACHE", "cache gc --max-size=0 CACHE"}
	var times [2][]timing
	for size, jobs := range []int{10_000, 100_000} {
		words := map[string]string{
			"SPEC": b.spec(smallFits, jobs/2), "CACHE": "--cache=" + filepath.Join(b.dir, "cache"),
			"OUT": "--out=" + filepath.Join(b.dir, "out"),
		}
		b.cold(words["SPEC"])
		for _, command := range commands {
			args := strings.Fields(command)
			for i, arg := range args {
				args[i] = cmp.Or(words[arg], arg)
			}
			syscall.Sync() // or only the larger cache would have reached the disk
			times[size] = append(times[size], execute(b.binary, args...))
		}
	}
	for i, command := range commands {
		name := strings.NewReplacer(" SPEC", "", " CACHE", "", " OUT", "").Replace(command)
		laps = append(laps, lap{fmt.Sprintf("`%s`", name), "itself on ten times the jobs", times[0][i], times[1][i]})
	}
	return laps
}
