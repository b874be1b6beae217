//go:build unix

package cli_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const twoTables = `
datasets: {d: {use: table, path: d.csv, target: y}}
models: {k: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: k, data: d, lambda: 1e-3, predictions: true}}
analyses: {twice: {use: compute, from: fit, columns: {double: 2 * rkhs_norm}}}`

func withTwoTables(t *testing.T) desk {
	d := newDesk(t, twoTables)
	d.write("d.csv", "x,y\n0,1\n1,2\n")
	return d
}

func TestOnlyLeavesNoOldTable(t *testing.T) {
	d := withTwoTables(t)
	d.run()
	d.write("d.csv", "x,y\n0,10\n1,20\n")
	d.run("--only=fit")
	want := d.clean()
	delete(want, "twice.parquet")
	d.wantTables("out/test", want)
}

func TestShowSaysWhenItsInputsHaveChanged(t *testing.T) {
	d := withTwoTables(t)
	d.run()
	if shown := d.call(0, "show", "test.yaml", "twice"); strings.Contains(shown, "Note") {
		t.Error(shown)
	}
	d.write("d.csv", "x,y\n0,1\n1,3\n")
	for _, args := range [][]string{{}, {"jobs"}, {"twice", "--csv"}, {"fit.predictions"}} {
		d.wantIn(d.call(0, append([]string{"show", "test.yaml"}, args...)...), "have changed", "  d.csv\n")
	}
	if shown := d.call(0, "show", "test.yaml", "k"); strings.Contains(shown, "Note") {
		t.Errorf("the model does not depend on the file: %s", shown)
	}
}

func TestAFolderIsOneSpecs(t *testing.T) {
	d := withTwoTables(t)
	d.run()
	want := d.tables("out/test")
	for _, path := range []string{"b/test.yaml", "other.yaml"} {
		d.write(path, "version: 1\nmodels: {other: {use: gaussian}}")
		d.wantIn(d.call(1, "run", path, "--out=out/test"), "another spec, ", d.path("test.yaml"), "--out")
		d.wantIn(d.call(0, "show", path, "--out=out/test"), "another spec")
		d.wantTables("out/test", want)
	}

	// The spec may be named in another way, move with its results, or move away from them.
	d.call(0, "run", d.path("b/../test.yaml"))
	moved := desk{T: t, dir: filepath.Join(t.TempDir(), "moved")}
	must(0, os.CopyFS(moved.dir, os.DirFS(d.dir)))
	moved.run()
	must(0, os.Rename(d.path("test.yaml"), d.path("test.yml")))
	d.call(1, "run", "other.yaml", "--out=out/test")
	d.call(0, "run", "test.yml")
}

func TestRunsIntoOneFolderLeaveOneRun(t *testing.T) {
	d := withTwoTables(t)
	changes := [][]string{{"--set=solvers.fit.lambda=0.1"}, {"--set=solvers.fit.lambda=0.9"}, {"--only=fit"}}
	var wholes []map[string]string
	for _, change := range changes {
		d.run(append(change, "--out=alone")...)
		wholes = append(wholes, d.tables("alone"))
	}
	for range 30 {
		var runs []*exec.Cmd
		for _, change := range changes {
			runs = append(runs, d.start(change...))
		}
		for _, run := range runs {
			d.finish(run, 0)
		}
		got := d.tables("out/test")
		if !maps.Equal(got, wholes[0]) && !maps.Equal(got, wholes[1]) && !maps.Equal(got, wholes[2]) {
			t.Fatal("the folder holds a mixture")
		}
	}
}

// Here the disk has room for the small tables, and not for the large one.
func TestAFullDiskMixesNothing(t *testing.T) {
	d := newDesk(t, strings.Replace(twoTables,
		"table, path: d.csv, target: y", "function, name: booth, n: 5, n_test: 5000", 1))
	d.run("--out=elsewhere", "--set=solvers.fit.lambda=0.5")
	d.run()
	want := d.tables("out/test")
	command := d.command("run", "test.yaml", "--set=solvers.fit.lambda=0.5")
	command.Path = "/bin/sh"
	command.Args = append([]string{"sh", "-c", `ulimit -f 60; exec "$0" "$@"`}, command.Args...)
	must(0, command.Start())
	_, stderr := d.finish(command, 1)
	d.wantIn(stderr, "cannot write out/test/fit.predictions.parquet")
	d.wantTables("out/test", want)
}

func TestFilesTakeASetgidFoldersGroup(t *testing.T) {
	d, group := withTwoTables(t), os.Getgid()+1
	for _, other := range must(os.Getgroups()) {
		if other != os.Getgid() {
			group = other
		}
	}
	if os.Chown(d.dir, -1, group) != nil {
		t.Skip("it needs a second group")
	}
	must(0, os.Chmod(d.dir, os.ModeSetgid|0o775))
	d.run()
	d.call(0, "lock", "test.yaml")
	for _, pattern := range []string{"out/test/*", "test.lock", "cache/entries/*/*"} {
		for _, path := range must(filepath.Glob(d.path(pattern))) {
			if got := must(os.Stat(path)).Sys().(*syscall.Stat_t).Gid; int(got) != group {
				t.Errorf("%s has the group %d", path, got)
			}
		}
	}
}

func TestJobsThatDivergeAreNamedAndTheRestAreWritten(t *testing.T) {
	d := newDesk(t, `
sweep: {rate: [0.001, 0.002, 0.003, 1e6, 0.004, 0.005, 0.006, 2e6, 0.007, 0.008]}
datasets: {d: {use: function, name: booth, n: 10, amplitude: 0.01}}
models: {net: {use: mlp, hidden: [4]}}
solvers: {gd: {use: gradient_descent, model: net, data: d, loss: squared, rate: $rate, steps: 50, checkpoints: 1}}`)
	counts, stderr := d.finish(d.start(), 1)
	d.wantIn(stderr, "gd (rate=1000000) failed", "gd (rate=2000000) failed", "diverged")
	jobs := d.call(0, "show", "test.yaml", "jobs", "--csv")
	failed := regexp.MustCompile(`(?m)^gd,rate=[12]000000,\w+,failed,,.*diverged`).FindAllString(jobs, -1)
	if counts.Ran != 10 || len(failed) != 2 {
		t.Errorf("got %+v and\n%s", counts, jobs)
	}
	d.wantIn(d.call(0, "show", "test.yaml"), "16 rows")
}

func TestMoreSeedsAndANewBoundRunOnlyTheNewJobs(t *testing.T) {
	d := newDesk(t, mixed)
	d.run("--set=sweep.seed={range: 5}", "--set=bounds=null", "--set=analyses=null")
	// Each new seed has two datasets and two solvers. Every seed has a bound, and there is one analysis.
	if counts := d.run(); counts.Ran != 7*4+12+1 {
		t.Errorf("got %+v", counts)
	}
	d.wantTables("out/test", d.clean())
}
