//go:build unix

package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const tunedTorch = "PyTorch, tuned"

func lpkRaces() []race {
	const tenClasses = "[0,1,2,3,4,5,6,7,8,9]"
	return []race{
		{"lpk-mnist", mainExperiment},
		{"lpk-label-noise at 0.4", shape{time: 20000, noise: 0.4}.onMNIST},
		{"lpk-cifar", withCIFAR(shape{hidden: "[100,100]", time: 3000}.onCIFAR)},
		{"lpk-stochastic", stochasticFlow},
		{"shape n=50", shape{n: 50}.onMNIST},
		{"shape n=500", shape{n: 500}.onMNIST},
		{"shape n=3000, 5 resamples", shape{n: 3000, resamples: 5}.onMNIST},
		{"shape n=10000, 5 checkpoints", shape{n: 10000, checkpoints: 5}.onMNIST},
		{"shape n=10000, 5 checkpoints, no row repeated", distinctRows},
		{"shape width 10", shape{hidden: "[10]"}.onMNIST},
		{"shape width 333, 5 resamples", shape{hidden: "[333]", resamples: 5}.onMNIST},
		{"shape width 2000, 3 resamples", shape{hidden: "[2000]", resamples: 3}.onMNIST},
		{"shape one layer", shape{hidden: "[]"}.onMNIST},
		{"shape five layers of 77, 5 resamples", shape{hidden: "[77,77,77,77]", resamples: 5}.onMNIST},
		{"shape ten classes", shape{classes: tenClasses}.onMNIST},
		{"shape dense inputs, n=500, 5 resamples", withCIFAR(shape{n: 500, resamples: 5}.onCIFAR)},
		{"shape dense inputs, n=4000, 3 resamples", withCIFAR(shape{n: 4000, resamples: 3, checkpoints: 5}.onCIFAR)},
		{"shape dense inputs of 40,000, n=2000", withCIFAR(shape{n: 2000}.onPool)},
		{
			"shape dense inputs of 40,000, n=6000, 3 resamples",
			withCIFAR(shape{n: 6000, resamples: 3, checkpoints: 5}.onPool),
		},
		{"shape float64", shape{precision: "float64"}.onMNIST},
		{"shape 1 checkpoint", shape{checkpoints: 1}.onMNIST},
		{"shape 100 checkpoints", shape{checkpoints: 100}.onMNIST},
	}
}

func mainExperiment(b *bench) {
	spec := experiment("lpk-mnist")
	its := b.countedScript(tries, "lpk_torch.py")
	operations := b.operations(spec)
	for _, kernels := range linalg.KernelSets() {
		ours := fastest(tries, func() timing { return b.coldUnder(kernels, spec) })
		b.report(lap{"with the " + kernels + " kernels", tunedTorch, ours.doing(operations), its})
	}
	b.cold(spec)
	b.report(lap{what: "again, from the cache", ours: b.warm(spec)})
	b.report(lap{"on two cores", "itself on one", b.cold(spec, "--jobs=2"), b.cold(spec, "--jobs=1")})

	ours := b.cold(spec, "bounds.lpk.resamples=100")
	b.report(lap{"with 100 resamples", tunedTorch, ours, b.script("lpk_torch.py", "--resamples=100")})
}

// coldUnder is cold with another kernel set.
func (b *bench) coldUnder(kernels, spec string) timing {
	restore := setenv("BOUNDLAB_KERNELS", kernels)
	defer restore()
	return b.cold(spec)
}

func stochasticFlow(b *bench) { b.report(lap{ours: b.cold(experiment("lpk-stochastic"))}) }

// distinctRows takes the most memory, since a repeated row is held once.
func distinctRows(b *bench) {
	ours := b.cold(experiment("lpk-mnist"),
		"datasets.train.n=10000", "datasets.train.replace=false", "solvers.flow.checkpoints=5")
	b.report(lap{ours: ours})
}

// A shape is how a race differs from the main experiment.
type shape struct {
	n, resamples, checkpoints  int
	time, noise                float64
	hidden, classes, precision string
}

// filled has the main experiment's settings where the shape has none.
func (s shape) filled() shape {
	s.n = cmp.Or(s.n, 1000)
	s.resamples = cmp.Or(s.resamples, 20)
	s.checkpoints = cmp.Or(s.checkpoints, 20)
	s.time = cmp.Or(s.time, 1000)
	s.hidden = cmp.Or(s.hidden, "[100]")
	s.classes = cmp.Or(s.classes, "[1,7]")
	s.precision = cmp.Or(s.precision, "float32")
	return s
}

func (s shape) onMNIST(b *bench) { s.filled().race(b, "mnist") }

func (s shape) onCIFAR(b *bench) { s.onArchive(b, b.cifar) }

// onPool draws from 40,000 images made of CIFAR's, so that a resample repeats few rows.
func (s shape) onPool(b *bench) {
	archive := b.path("pool.tar")
	b.wholeScript("pool.py", b.cifar, archive)
	s.onArchive(b, archive)
}

func (s shape) onArchive(b *bench, archive string) {
	const catsAndDogs = "[3,5]"
	s.classes = catsAndDogs
	s.filled().race(b, fmt.Sprintf("cifar10, path: %q", archive), "--cifar="+archive)
}

const shapeSpec = `datasets:
  images: {use: %s, classes: %s}
  train: {use: sample, from: images, n: %d, replace: true, label_noise: %v}
models: {net: {use: mlp, hidden: %s}}
solvers: {flow: {use: gradient_flow, model: net, data: train, loss: %s, time: %v, checkpoints: %d, precision: %s}}
bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: %d}}`

// race takes a source of images as the spec names it, and as the peer's flags do.
func (s shape) race(b *bench, source string, sourceFlags ...string) {
	loss := "logistic"
	if strings.Count(s.classes, ",") > 1 {
		loss = "cross_entropy"
	}
	ours := b.cold(b.spec(shapeSpec,
		source, s.classes, s.n, s.noise, s.hidden, loss, s.time, s.checkpoints, s.precision, s.resamples))

	flags := []string{
		fmt.Sprint("--n=", s.n), fmt.Sprint("--resamples=", s.resamples), fmt.Sprint("--checkpoints=", s.checkpoints),
		fmt.Sprint("--time=", s.time), fmt.Sprint("--noise=", s.noise),
		"--hidden=" + s.hidden, "--classes=" + s.classes, "--precision=" + s.precision,
	}
	its := b.script("lpk_torch.py", append(flags, sourceFlags...)...)
	b.report(lap{"", tunedTorch, ours, its})
}
