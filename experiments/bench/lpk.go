//go:build unix

package main

import (
	"cmp"
	"fmt"
	"log"
	"path/filepath"
	"strings"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const torch = "PyTorch, tuned"

func mainExperiment(b *bench) []lap {
	spec := experiment("lpk-mnist")
	its, operations := b.countedScript("lpk_torch.py"), b.operations(spec)
	var laps []lap
	for _, kernels := range linalg.KernelSets() {
		laps = append(laps, lap{"with the " + kernels + " kernels", torch, b.coldUnder(kernels, spec).doing(operations), its})
	}
	b.cold(spec)
	return append(laps,
		lap{"again, from the cache", "", b.warm(spec), timing{}},
		lap{"on two cores", "itself on one", b.cold(spec, "--jobs=2"), b.cold(spec, "--jobs=1")},
		lap{
			"with 100 resamples", torch, b.cold(spec, "bounds.lpk.resamples=100"), b.script("lpk_torch.py", "--resamples=100"),
		},
	)
}

// A shape is how a race differs from the main experiment.
type shape struct {
	n, resamples, checkpoints  int
	time, noise                float64
	hidden, classes, precision string
	cifar, pool                bool
}

func lpkRaces() []race {
	const ten = "[0,1,2,3,4,5,6,7,8,9]"
	return []race{
		{"lpk-label-noise at 0.4", shape{time: 20000, noise: 0.4}.race},
		{"lpk-cifar", shape{cifar: true, classes: "[3,5]", hidden: "[100,100]", time: 3000}.race},
		{"lpk-stochastic", func(b *bench) []lap { return []lap{{ours: b.cold(experiment("lpk-stochastic"))}} }},
		{"shape n=50", shape{n: 50}.race},
		{"shape n=500", shape{n: 500}.race},
		{"shape n=3000, 5 resamples", shape{n: 3000, resamples: 5}.race},
		{"shape n=10000, 5 checkpoints", shape{n: 10000, checkpoints: 5}.race},
		{"shape n=10000, 5 checkpoints, no row repeated", func(b *bench) []lap {
			ours := b.cold(experiment("lpk-mnist"), "datasets.train.n=10000",
				"datasets.train.replace=false", "solvers.flow.checkpoints=5")
			return []lap{{ours: ours}}
		}},
		{"shape width 10", shape{hidden: "[10]"}.race},
		{"shape width 333, 5 resamples", shape{hidden: "[333]", resamples: 5}.race},
		{"shape width 2000, 3 resamples", shape{hidden: "[2000]", resamples: 3}.race},
		{"shape one layer", shape{hidden: "[]"}.race},
		{"shape five layers of 77, 5 resamples", shape{hidden: "[77,77,77,77]", resamples: 5}.race},
		{"shape ten classes", shape{classes: ten}.race},
		{"shape dense inputs, n=500, 5 resamples", shape{cifar: true, classes: "[3,5]", n: 500, resamples: 5}.race},
		{
			"shape dense inputs, n=4000, 3 resamples",
			shape{cifar: true, classes: "[3,5]", n: 4000, resamples: 3, checkpoints: 5}.race,
		},
		{"shape dense inputs of 40,000, n=2000", shape{cifar: true, pool: true, classes: "[3,5]", n: 2000}.race},
		{
			"shape dense inputs of 40,000, n=6000, 3 resamples",
			shape{cifar: true, pool: true, classes: "[3,5]", n: 6000, resamples: 3, checkpoints: 5}.race,
		},
		{"shape float64", shape{precision: "float64"}.race},
		{"shape 1 checkpoint", shape{checkpoints: 1}.race},
		{"shape 100 checkpoints", shape{checkpoints: 100}.race},
	}
}

func (s shape) race(b *bench) []lap {
	n := cmp.Or(s.n, 1000)
	resamples := cmp.Or(s.resamples, 20)
	checkpoints := cmp.Or(s.checkpoints, 20)
	time := cmp.Or(s.time, 1000)
	hidden, classes, precision := cmp.Or(s.hidden, "[100]"), cmp.Or(s.classes, "[1,7]"), cmp.Or(s.precision, "float32")
	args := strings.Fields(fmt.Sprintf("--n=%d --resamples=%d --checkpoints=%d --time=%v --noise=%v --hidden=%s "+
		"--classes=%s --precision=%s",
		n, resamples, checkpoints, time, s.noise, hidden, classes, precision))
	source, loss := "mnist", "logistic"
	if s.cifar && b.cifar == "" {
		log.Print("skipping a race that needs -cifar")
		return nil
	} else if s.cifar {
		archive := must(filepath.Abs(b.cifar))
		if s.pool {
			archive = filepath.Join(b.dir, "pool.tar")
			execute(b.python, "-B", peer("pool.py"), b.cifar, archive)
		}
		source, args = fmt.Sprintf("cifar10, path: %q", archive), append(args, "--cifar="+archive)
	}
	if strings.Count(classes, ",") > 1 {
		loss = "cross_entropy"
	}
	ours := b.cold(b.spec(`datasets:
  images: {use: %s, classes: %s}
  train: {use: sample, from: images, n: %d, replace: true, label_noise: %v}
models: {net: {use: mlp, hidden: %s}}
solvers: {flow: {use: gradient_flow, model: net, data: train, loss: %s, time: %v, checkpoints: %d, precision: %s}}
bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: %d}}`,
		source, classes, n, s.noise, hidden, loss, time, checkpoints, precision, resamples))
	return []lap{{"", torch, ours, b.script("lpk_torch.py", args...)}}
}
