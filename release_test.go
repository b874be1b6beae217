//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const released = "testdata/195865a"

func withReleasedFiles(t *testing.T) shell {
	t.Parallel()
	s := newShell(t)
	must(0, os.CopyFS(s.dir, os.DirFS(released)))
	return s
}

func TestReleasedSpecsAndLockFilesHold(t *testing.T) {
	s := withReleasedFiles(t)
	for _, spec := range must(filepath.Glob(s.dir + "/*.yaml")) {
		s.run("boundlab", "check", spec)
	}
	locks := []string{"sobolev-own-csv"}
	if !testing.Short() {
		locks = append(locks, "sobolev-figure-2", "sobolev-figure-3", "sobolev-rate")
	}
	for _, name := range locks {
		s.run("boundlab", "verify", name+".yaml")
	}
}

// The main experiment needs MNIST, so .ci/run verifies it, from the lock file that is shipped now.
func TestTheMainLockFileIsTheReleasedOne(t *testing.T) {
	if string(must(os.ReadFile("experiments/lpk-mnist.lock"))) != string(must(os.ReadFile(released+"/lpk-mnist.lock"))) {
		t.Error("experiments/lpk-mnist.lock has changed")
	}
}

func TestReleasedResultsOpenAndTakeANewRun(t *testing.T) {
	s := withReleasedFiles(t)
	wantRatios := func(what string) {
		table := s.run("boundlab", "show", "sobolev-own-csv.yaml", "verdict", "--out", "results")
		for _, ratio := range []string{" 0.5194\n", " 0.2333\n", " 0.09485\n"} {
			if !strings.Contains(table, ratio) {
				t.Errorf("%s lacks the ratio %q:\n%s", what, ratio, table)
			}
		}
	}
	wantRatios("the stored table")
	s.run("boundlab", "run", "sobolev-own-csv.yaml", "--out", "results")
	wantRatios("a new run's table")
}

func TestTheReleasedGoPluginRuns(t *testing.T) {
	t.Parallel()
	s, _ := withGoModule(t, released+"/go-bound")
	s.run("go", "build", "-o", "mylab", ".")
	if output := s.run("./mylab", "run", "distance.yaml"); !strings.Contains(output, "moved (distance)") {
		t.Errorf("got %s", output)
	}
}

func TestTheReleasedPythonPluginRuns(t *testing.T) { runPythonBound(t, released+"/python-bound") }
