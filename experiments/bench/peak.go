//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// peakRate is the processor's rate in float32, in operations a second. It is that of a product in the first-level
// cache, on all cores at once, which comes within a few percent of what the multipliers can do.
var peakRate = sync.OnceValue(func() float64 {
	const rows, cols, depth, repeats = 24, 48, 128, 20_000
	cores := runtime.GOMAXPROCS(0)
	seconds := bestOf(10, func() {
		allCores(cores, func(int) {
			a, c := linalg.New[float32](rows, depth).Windows(), linalg.New[float32](rows, cols)
			b := linalg.Pack(new(linalg.Scratch[float32]), linalg.New[float32](depth, cols))
			for range repeats {
				linalg.Product(1, a, b, 0, c)
			}
		})
	})
	return 2 * rows * cols * depth * repeats * float64(cores) / seconds
})

func bestOf(tries int, work func()) (seconds float64) {
	seconds = math.Inf(1)
	for range tries {
		started := time.Now()
		work()
		seconds = min(seconds, time.Since(started).Seconds())
	}
	return seconds
}

// operations counts those in the products of a float32 run on an empty cache. Its arguments are those of cold.
// Another process counts them, because a child's peak memory starts from its parent's.
func (b *bench) operations(spec string, args ...string) float64 {
	line := runLine(must(os.MkdirTemp(b.dir, "count")), spec, args)
	return execute(must(os.Executable()), append([]string{"-operations"}, line...)...).field("operations")
}

// countedScript is script, with a second run that counts the peer's operations.
func (b *bench) countedScript(name string, args ...string) timing {
	counted := execute(b.python, append([]string{"-B", peer("operations.py"), peer(name)}, args...)...)
	return b.script(name, args...).doing(counted.field("operations"))
}

// printOperations carries out a command of boundlab's in this process.
func printOperations(args []string) {
	count := linalg.CountOperations(func() {
		if status := (cli.Program{Stages: stages.All()}).Run(context.Background(), args, io.Discard, os.Stderr); status != 0 {
			log.Fatalf("%v ended with status %d", args, status)
		}
	})
	fmt.Printf("{\"operations\": %d}\n", count)
}
