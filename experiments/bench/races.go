//go:build unix

package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

func races() []race {
	return slices.Concat(
		[]race{{"lpk-mnist", mainExperiment}},
		lpkRaces(), torchRaces(),
		networkRaces(),
		nasRaces(),
		measureRaces(),
		certificateRaces(),
		surrogateRaces(),
		[]race{
			{"sobolev n=3000 d=2", sobolev(3000, 2)}, {"sobolev n=1000 d=8", sobolev(1000, 8)},
			{"sobolev n=2000 d=50", sobolev(2000, 50)}, {"sobolev n=5000 d=100", sobolev(5000, 100)},
			{"read", largeFiles}, {"a million rows:", millionRows},
			{"sweep 10,000 jobs", sweep(10_000, "joblib")}, {"sweep 100,000 jobs", sweep(100_000, "joblib")},
			{"sweep 1,000 jobs", sweep(1000, "snakemake")}, {"sweep 200 jobs", sweep(200, "dvc")},
			{"share 10,000 jobs:", sharing},
			{"batches of 50,", smallBatches}, {"stage", stageGrowth}, {"command", commandGrowth},
			// These come last, because a child's peak memory starts from its parent's.
			{"gemm float32", gemm[float32]("MKL", "oneDNN")}, {"gemm float64", gemm[float64]("MKL")},
		},
	)
}

func gemm[T linalg.Float](libraries ...string) func(*bench) []lap {
	return func(b *bench) (laps []lap) {
		const n = 2000
		x, y, z := linalg.New[T](n, n), linalg.New[T](n, n), linalg.New[T](n, n)
		for i := range x.Data {
			x.Data[i], y.Data[i] = T(rand.NormFloat64()), T(rand.NormFloat64())
		}
		ours := timing{seconds: bestOf(10, func() { linalg.Gemm(allCores, 1, x, y, 0, z) })}
		ours.operations = 2 * n * n * n * float64(linalg.Bytes[T](1)/4)
		for _, library := range libraries {
			its := b.script("gemm_torch.py", fmt.Sprintf("%T", T(0)), library)
			laps = append(laps, lap{
				"", "PyTorch (" + library + ")", ours, timing{seconds: its.seconds, operations: ours.operations},
			})
		}
		return laps
	}
}

func allCores(n int, body func(int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { body(i); return nil })
	}
	must(0, group.Wait())
}

// sobolev races the peer's iterative style, its fastest at these sizes.
func sobolev(n, d int) func(*bench) []lap {
	return func(b *bench) []lap {
		its := b.script("sobolev_peers.py", fmt.Sprint("--n=", n), fmt.Sprint("--d=", d),
			"--style=iterative", "--save="+b.dir)
		gradients := make([]string, d)
		for i := range gradients {
			gradients[i] = fmt.Sprint("g", i+1)
		}
		ours := b.cold(b.spec(`datasets: {data: {use: table, path: train.csv, test: test.csv, target: y, gradients: [%s]}}
models: {kernel: {use: gaussian, length: %v}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: 1e-6}}`,
			strings.Join(gradients, ", "), math.Sqrt(float64(d))))
		if rmse := b.result("fit", "rmse").Number(0); math.Abs(rmse/its.field("rmse")-1) > 1e-3 {
			log.Fatalf("our rmse is %g, and the peer's %g", rmse, its.field("rmse"))
		}
		return []lap{{"", "PyTorch, matrix-free", ours, its}}
	}
}

const smallFits = `sweep: {seed: {range: %d}}
datasets: {data: {use: function, name: styblinski_tang, n: 30, n_test: 20, seed: $seed}}
models: {kernel: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: data, lambda: 1e-3}}`

// sweep sets our small fits beside a peer's jobs that do nothing.
func sweep(jobs int, tool string) func(*bench) []lap {
	return func(b *bench) []lap {
		if tool != "joblib" {
			execute(peer("setup"), "runners")
		}
		spec := b.spec(smallFits, jobs/2)
		cold, warm := b.cold(spec), b.warm(spec)
		its := execute(b.python, "-B", peer("runners.py"), fmt.Sprint(jobs), tool)
		return []lap{
			{"cold", tool, cold, timing{seconds: its.field("cold")}}, {"warm", tool, warm, timing{seconds: its.field("warm")}},
		}
	}
}

func experiment(name string) string { return filepath.Join("experiments", name+".yaml") }
