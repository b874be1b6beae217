//go:build unix

package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
)

// torchRaces time the torch model beside plain PyTorch, on the same networks and threads.
func torchRaces() []race {
	return []race{{"torch training,", torchTraining}, {"torch kernel,", torchKernel}}
}

var torchNetworks = []string{"classic", "convolutional"}

const torchSpec = `datasets:
  images: {use: cifar10, path: random}
  train: {use: sample, from: images, n: %d, n_test: 16}
models: {net: {use: torch, file: %q, build: %s, python: %q, device: %q, threads: %d}}
solvers: {sgd: {use: gradient_descent, model: net, data: train, loss: cross_entropy, checkpoints: 1, %s}}
bounds: {lpk: {use: loss_path_kernel, run: sgd, resamples: 1, terms: [u1, u2]}}`

func torchTraining(b *bench) {
	const rows, steps = 2048, 300
	for _, build := range torchNetworks {
		ours := b.beyondStartUp("sgd", build, rows, steps, "rate: 0.01, batch_size: 64, momentum: 0.9, ")
		its := b.torchPeer(build, rows, steps, "--batch=64")
		b.report(lap{build, "a plain PyTorch loop", ours, its})
	}
}

// torchKernel takes the kernel and a step on all the rows, in turn. The bound does so for the run and for one resample.
func torchKernel(b *bench) {
	const steps = 2
	for _, build := range torchNetworks {
		for _, rows := range []int{512, 1024} {
			// After one short step the members would differ so little that the bound went over to float64.
			ours := b.beyondStartUp("lpk", build, rows, steps, "rate: 0.3, ")
			its := b.torchPeer(build, rows, 2*steps, fmt.Sprint("--batch=", rows), "--kernel")
			b.report(lap{fmt.Sprintf("%s n=%d", build, rows), "torch.func", ours, its})
		}
	}
}

// beyondStartUp returns how much longer a stage takes with so many more steps than one.
func (b *bench) beyondStartUp(stage, build string, rows, steps int, settings string) timing {
	b.writeRandomImages(rows)
	with := func(steps int) timing {
		file := must(filepath.Abs(peer("cnn.py")))
		schedule := fmt.Sprint(settings, "steps: ", steps)
		spec := b.spec(torchSpec, rows, file, build, b.python, b.device, runtime.GOMAXPROCS(0), schedule)
		return b.alone(spec, stage)
	}
	short := with(1)
	long := with(1 + steps)
	log.Printf("%s: one step takes %s, and %d take %s", build, short.time(), 1+steps, long.time())
	long.seconds -= short.seconds
	return long
}

func (b *bench) torchPeer(build string, rows, steps int, args ...string) timing {
	return b.script("cnn_torch.py", append(args, "--build="+build, "--device="+b.device,
		fmt.Sprint("--rows=", rows), fmt.Sprint("--steps=", steps), fmt.Sprint("--threads=", runtime.GOMAXPROCS(0)))...)
}

// writeRandomImages writes files like CIFAR-10's. The cost of a race does not depend on their pixels.
func (b *bench) writeRandomImages(rows int) {
	const record = 1 + 3*32*32 // bytes: the label, and then the pixels
	folder := b.path("random")
	check(os.MkdirAll(folder, 0o777))
	for name, count := range map[string]int{"data_batch_1.bin": 2 * rows, "test_batch.bin": 16} {
		content := make([]byte, count*record)
		must(rand.NewChaCha8([32]byte{name[0]}).Read(content))
		for i := range count {
			content[i*record] = byte(i % 10)
		}
		check(os.WriteFile(filepath.Join(folder, name), content, 0o666))
	}
}
