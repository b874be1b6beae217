//go:build unix

package main

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// The peak is the best of many short windows, in which every core is kept busy throughout.
// Threads that have just started may be left on one core for a while, and other work comes and goes.
const (
	peakWindows = 60
	peakWindow  = 50 * time.Millisecond
)

// peakRate is the processor's rate in float32, in operations a second. It is that of a product in the first-level
// cache, on all cores at once, which comes within a few percent of what the multipliers can do.
var peakRate = sync.OnceValue(func() (best float64) {
	var (
		operations atomic.Int64
		stop       atomic.Bool
		workers    sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() { multiplyUntil(&stop, &operations) })
	}
	for range peakWindows {
		// The clock is read outside the two counts, so that a pause here can only lower the rate.
		started := time.Now()
		before := operations.Load()
		time.Sleep(peakWindow)
		done := operations.Load() - before
		best = max(best, float64(done)/time.Since(started).Seconds())
	}
	stop.Store(true)
	workers.Wait()
	return best
})

// multiplyUntil repeats a small product, and counts its operations.
func multiplyUntil(stop *atomic.Bool, operations *atomic.Int64) {
	const (
		rows, cols, depth = 24, 48, 128
		repeats           = 100 // between two counts, which is under 1% of a window
	)
	a := linalg.New[float32](rows, depth).Windows()
	b := linalg.Pack(new(linalg.Scratch[float32]), linalg.New[float32](depth, cols))
	c := linalg.New[float32](rows, cols)
	for !stop.Load() {
		for range repeats {
			linalg.Product(1, a, b, 0, c)
		}
		operations.Add(2 * rows * cols * depth * repeats)
	}
}
