//go:build unix

// Bench times boundlab beside its peers, one after the other, and prints a Markdown table.
// Run it from the repository's root on an idle machine:
//
//	go run ./experiments/bench [-cifar ARCHIVE] [PATTERN]
//
// PATTERN is a regular expression that picks races by name; the default is the main ones.
// The peers are installed from conda-forge by peers/setup, which needs micromamba.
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

// A race is the same work done by boundlab and by a peer.
type race struct {
	name string
	run  func(b *bench) []lap
}

// A lap is one line of the table.
type lap struct {
	what, peer string
	ours, its  timing
}

type bench struct {
	dir, binary, python, cifar, surrogates string
}

func main() {
	log.SetFlags(0)
	must(0, os.Unsetenv("BOUNDLAB_REMOTE")) // A cold run must compute.
	b := &bench{}
	flag.StringVar(&b.cifar, "cifar", "", "an `archive` of CIFAR-10's binary version, for the races that need it")
	flag.StringVar(&b.surrogates, "surrogates", "", "a `folder` of further sets for the surrogates' race, each a folder")
	counting := flag.Bool("operations", false, "take the arguments as boundlab's, "+
		"and count the operations in its products")
	flag.Parse()
	if *counting {
		printOperations(flag.Args())
		return
	}
	pattern := regexp.MustCompile(cmp.Or(flag.Arg(0), "^(gemm|lpk-mnist|batches)"))
	b.dir = must(os.MkdirTemp("", "boundlab-bench"))
	defer func() { _ = os.RemoveAll(b.dir) }()
	b.binary = filepath.Join(b.dir, "boundlab")
	execute("go", "build", "-o", b.binary, ".")
	b.python = filepath.Join(strings.TrimSpace(execute(peer("setup")).output), "py", "bin", "python")

	fmt.Printf("The processor's peak is %.0f GFLOP/s in float32, and its kernel sets are %s.\n\n",
		peakRate()/1e9, strings.Join(linalg.KernelSets(), ", "))
	printRow("Race", "Peer", "boundlab", "Peer's time", "Ratio",
		"Our share of peak", "Peer's share", "Our memory", "Peer's memory")
	printRow("---", "---", "---:", "---:", "---:", "---:", "---:", "---:", "---:")
	for _, r := range races() {
		if !pattern.MatchString(r.name) {
			continue
		}
		for _, l := range r.run(b) {
			ratio := "–"
			if l.its.seconds > 0 {
				ratio = fmt.Sprintf("%.2f×", l.its.seconds/l.ours.seconds)
			}
			printRow(strings.TrimSpace(r.name+" "+l.what), cmp.Or(l.peer, "–"),
				l.ours.time(), l.its.time(), ratio, l.ours.shareOfPeak(), l.its.shareOfPeak(), l.ours.memory(), l.its.memory())
		}
	}
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func peer(name string) string { return filepath.Join("experiments", "bench", "peers", name) }
