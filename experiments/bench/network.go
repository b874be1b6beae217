//go:build unix

package main

import (
	"encoding/json"
	"fmt"
)

// widths are the channels of a network's first stage. Only the first is a whole number of AVX-512 vectors.
var widths = []int{16, 12, 20, 24}

func networkRaces() (all []race) {
	for _, width := range widths {
		all = append(all,
			race{fmt.Sprintf("cnn with adam, width %d", width), smallCNN(width)},
			race{fmt.Sprintf("resnet with batch norm, width %d", width), withCIFAR(resnet(width))},
			race{fmt.Sprintf("cnn's loss path kernel, width %d", width), cnnKernel(width)},
		)
	}
	return all
}

// adamSpec is the peer's training. It also scores some test rows, which the peer does not.
const adamSpec = `solvers:
  run: {use: adam, model: net, data: train, loss: cross_entropy, rate: 1e-3, batch_size: 64, epochs: 2, checkpoints: 1}`

const kernelSpec = `solvers:
  run: {use: gradient_descent, model: net, data: train, loss: cross_entropy, rate: 0.05, steps: 10, checkpoints: 1}
bounds: {lpk: {use: loss_path_kernel, run: run, resamples: 3}}`

func smallCNN(width int) func(*bench) {
	return func(b *bench) { b.network(tries, width, "mnist", 10_000, adamSpec) }
}

func resnet(width int) func(*bench) {
	return func(b *bench) {
		source := fmt.Sprintf("cifar10, path: %q", b.cifar)
		b.network(1, width, source, 10_000, adamSpec, "--net=resnet", "--planes=3", "--side=32")
	}
}

func cnnKernel(width int) func(*bench) {
	return func(b *bench) { b.network(1, width, "mnist", 500, kernelSpec, "--work=kernel") }
}

const networkSpec = `datasets:
  images: {use: %s, normalize: standard}
  train: {use: sample, from: images, n: %d, n_test: 64, replace: true}
models: {net: {use: network, layers: %s}}
%s`

// network runs the peer so many times, and then the same layers on n rows of a source.
// Those may repeat, so that a small archive will do.
func (b *bench) network(times, width int, source string, n int, work string, flags ...string) {
	flags = append(flags, fmt.Sprint("--width=", width), fmt.Sprint("--n=", n))
	its := b.countedScript(times, "network_torch.py", flags...)
	var printed struct{ Layers json.RawMessage }
	its.decode(&printed)

	spec := b.spec(networkSpec, source, n, printed.Layers, work)
	ours := fastest(times, func() timing { return b.cold(spec) })
	b.report(lap{"", "PyTorch", ours.doing(b.operations(spec)), its})
}
