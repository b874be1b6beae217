//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// operations counts those in the products of a float32 run on an empty cache. Its arguments are those of cold.
// Another process counts them, because a child's peak memory starts from its parent's.
func (b *bench) operations(spec string, args ...string) float64 {
	line := runLine(must(os.MkdirTemp(b.dir, "count")), spec, args)
	return execute(must(os.Executable()), append([]string{"-operations"}, line...)...).field("operations")
}

// countedScript is the fastest of so many runs of a script. One more run counts the peer's operations.
func (b *bench) countedScript(times int, name string, args ...string) timing {
	counted := b.wholeScript("operations.py", append([]string{peer(name)}, args...)...)
	best := fastest(times, func() timing { return b.script(name, args...) })
	return best.doing(counted.field("operations"))
}

// printOperations carries out a command of boundlab's in this process.
func printOperations(args []string) {
	program := cli.Program{Stages: stages.All()}
	status := 0
	count := linalg.CountOperations(func() { status = program.Run(context.Background(), args, io.Discard, os.Stderr) })
	if status != 0 {
		log.Fatalf("%v ended with status %d", args, status)
	}
	fmt.Printf("{\"operations\": %d}\n", count)
}
