//go:build unix

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

func gemmRaces() []race {
	return []race{
		{"gemm float32", gemm[float32]("MKL", "oneDNN")},
		{"gemm float64", gemm[float64]("MKL")},
	}
}

// gemm races a product of square matrices against each of PyTorch's libraries.
func gemm[T linalg.Float](libraries ...string) func(*bench) {
	const n, tries = 2000, 10
	return func(b *bench) {
		x, y, z := linalg.New[T](n, n), linalg.New[T](n, n), linalg.New[T](n, n)
		for i := range x.Data {
			x.Data[i] = T(rand.NormFloat64())
			y.Data[i] = T(rand.NormFloat64())
		}
		lanes := linalg.Bytes[T](1) / linalg.Bytes[float32](1)
		operations := 2 * n * n * n * float64(lanes)
		ours := bestOf(tries, func() { linalg.Gemm(allCores, 1, x, y, 0, z) })
		for _, library := range libraries {
			its := b.script("gemm_torch.py", fmt.Sprintf("%T", T(0)), library).timeOnly()
			b.report(lap{"", "PyTorch (" + library + ")", ours.doing(operations), its.doing(operations)})
		}
	}
}

func bestOf(tries int, work func()) timing {
	seconds := math.Inf(1)
	for range tries {
		started := time.Now()
		work()
		seconds = min(seconds, time.Since(started).Seconds())
	}
	return timing{seconds: seconds}
}

// allCores is a linalg.Parallel.
func allCores(n int, body func(int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			body(i)
			return nil
		})
	}
	check(group.Wait())
}
