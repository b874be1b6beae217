//go:build unix

// Bench times boundlab beside its peers, one after the other, and prints a Markdown table.
// Run it from the repository's root on an idle machine:
//
//	go run ./experiments/bench [-cifar ARCHIVE] [PATTERN]
//
// PATTERN is a regular expression that picks races by name; the default is the main ones.
// The peers are installed from conda-forge by peers/setup, which needs micromamba.
// A race that fails is logged, and the others go on.
//
// Start at races.go, which lists the races. They time processes (process.go), of which most are runs of a spec
// (runs.go), and report laps (table.go).
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A race is the same work done by boundlab and by a peer. It reports one lap or more, and panics if it fails.
type race struct {
	name string
	run  func(b *bench)
}

// A bench is what the races work with.
type bench struct {
	// These come from the flags.
	cifar, surrogates, device string

	dir    string // for specs, data, the cache and results
	binary string // boundlab, as built from this tree
	python string // with the peers installed
	race   string // the name of the one that is running
}

const mainRaces = "^(gemm|lpk-mnist|batches)"

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.cifar, "cifar", "", "an `archive` of CIFAR-10's binary version, for the races that need it")
	flag.StringVar(&b.surrogates, "surrogates", "", "a `folder` of further sets for the surrogates' race, each a folder")
	flag.StringVar(&b.device, "device", "cpu", "where PyTorch computes in the torch races")
	counting := flag.Bool("operations", false, "take the arguments as boundlab's, and count its products' operations")
	flag.Parse()
	if *counting {
		printOperations(flag.Args())
		return
	}
	pattern, err := regexp.Compile(cmp.Or(flag.Arg(0), mainRaces))
	if err != nil {
		log.Fatal(err)
	}
	if failed := b.runAll(pattern); failed != nil {
		log.Fatalf("these races failed: %q", failed)
	}
}

// runAll prints the table of the races that match, and returns the names of those that failed.
func (b *bench) runAll(pattern *regexp.Regexp) (failed []string) {
	b.dir = must(os.MkdirTemp("", "boundlab-bench"))
	defer func() { _ = os.RemoveAll(b.dir) }()
	b.setUp()

	fmt.Printf("The processor's peak is %.0f GFLOP/s in float32, and its kernel sets are %s.\n\n",
		peakRate()/1e9, strings.Join(linalg.KernelSets(), ", "))
	printHeader()
	for _, r := range races() {
		if pattern.MatchString(r.name) && !b.try(r) {
			failed = append(failed, r.name)
		}
	}
	return failed
}

func (b *bench) setUp() {
	check(os.Unsetenv("BOUNDLAB_REMOTE")) // A cold run must compute.
	if b.cifar != "" {
		b.cifar = must(filepath.Abs(b.cifar))
	}
	b.binary = b.path("boundlab")
	execute("go", "build", "-o", b.binary, ".")
	b.python = filepath.Join(installPeers(), "py", "bin", "python")
}

// try reports whether a race ran to its end. If not, it logs why, and the laps so far stay in the table.
func (b *bench) try(r race) (ok bool) {
	defer func() {
		if !ok {
			log.Printf("the race %q failed: %v", r.name, recover())
		}
	}()
	b.race = r.name
	r.run(b)
	return true
}

// withCIFAR skips a race unless the flag -cifar gives it images.
func withCIFAR(run func(*bench)) func(*bench) {
	return func(b *bench) {
		if b.cifar == "" {
			log.Printf("skipping the race %q, which needs -cifar", b.race)
			return
		}
		run(b)
	}
}

// path is that of a file in the bench's folder.
func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// failf ends the race.
func failf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
