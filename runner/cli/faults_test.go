//go:build unix

package cli_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const mixed = `
sweep: {seed: {range: 12}}
datasets:
  curve: {use: function, name: booth, n: 40, seed: $seed, amplitude: 0.01}
  part: {use: sample, from: curve, n: 20}
models:
  net: {use: mlp, hidden: [8]}
  kernel: {use: matern52}
solvers:
  flow: {use: gradient_flow, model: net, data: part, loss: squared, time: 5, checkpoints: 3}
  ridge: {use: kernel_ridge, model: kernel, data: part, lambda: 0.001}
bounds:
  lpk: {use: loss_path_kernel, run: flow, resamples: 3}
analyses:
  mean: {use: summarize, from: [lpk, ridge], over: [seed]}
`

// entries returns the cache's finished files.
func (d desk) entries() map[string]os.FileInfo {
	entries := map[string]os.FileInfo{}
	for _, path := range must(filepath.Glob(d.path("cache/entries/*/" + strings.Repeat("?", 64)))) {
		entries[path] = must(os.Stat(path))
	}
	return entries
}

func TestKillsAtRandomMoments(t *testing.T) {
	d, rng := newDesk(t, mixed), rand.New(rand.NewPCG(1, 2))
	started := time.Now()
	want, whole := d.clean(), time.Since(started) // the time only spreads the kills over a run
	for kills := 0; kills < 100; {
		before, command := d.entries(), d.start("--out=out")
		time.Sleep(time.Duration(rng.Float64() * float64(whole)))
		_ = command.Process.Signal([]os.Signal{os.Kill, os.Interrupt}[kills%2])
		finished := command.Wait() == nil
		if status := command.ProcessState.ExitCode(); status != 0 && status != 130 && status != -1 {
			t.Fatalf("%s: %s", command.ProcessState, command.Stderr)
		}
		for name, table := range d.tables("out") {
			if table != want[name] {
				t.Fatalf("%s is visible but not whole", name)
			}
		}
		for path, now := range d.entries() {
			if before[path] != nil && !os.SameFile(before[path], now) {
				t.Fatal("a finished job was done again")
			}
		}
		if !finished {
			kills++
			continue
		}
		d.wantTables("out", want)
		must(0, errors.Join(os.RemoveAll(d.path("out")), os.RemoveAll(d.path("cache"))))
	}
	cached := len(d.entries())
	if counts := d.run("--out=out"); counts.Cached != cached {
		t.Errorf("%d results were cached, and the last run had %+v", cached, counts)
	}
	d.wantTables("out", want)
}

func TestDamagedCacheFiles(t *testing.T) {
	d, rng := newDesk(t, mixed), rand.New(rand.NewPCG(3, 4))
	want := d.clean()
	d.run("--out=out")
	paths := slices.Sorted(maps.Keys(d.entries()))
	for round := range 3 { // each file is damaged once
		damaged := 0
		for i := round; i < len(paths); i, damaged = i+3, damaged+1 {
			content := must(os.ReadFile(paths[i]))
			switch at := rng.IntN(len(content)); damaged % 3 {
			case 0:
				content[at] ^= 1 << rng.IntN(8)
				must(0, os.WriteFile(paths[i], content, 0o666))
			case 1:
				must(0, os.Truncate(paths[i], int64(at)))
			default:
				must(0, os.Remove(paths[i]))
			}
		}
		if counts := d.run("--out=out"); counts.Ran != damaged {
			t.Errorf("%d files were damaged, and the run had %+v", damaged, counts)
		}
		d.wantTables("out", want)
		must(0, d.command("cache", "check").Run())
	}
}

func TestConcurrentRunsAndGC(t *testing.T) {
	d := newDesk(t, mixed)
	want := d.clean()
	for range 3 {
		var runs []*exec.Cmd
		for _, out := range []string{"a", "b", "c", "c"} {
			runs = append(runs, d.start("--out="+out))
		}
		for range 5 {
			must(0, d.command("cache", "gc", "--max-size=0").Run())
		}
		for _, run := range runs {
			d.finish(run, 0)
		}
		for _, out := range []string{"a", "b", "c"} {
			d.wantTables(out, want)
		}
	}
}

func TestInterruptInsideALongJob(t *testing.T) {
	d := newDesk(t, mixed)
	command := d.start("--set=sweep.seed=[0]",
		"--set=solvers.flow={use: gradient_descent, model: net, data: part, loss: squared, rate: 0.01, steps: 1e8}")
	d.await("the long job", func() bool { return len(d.entries()) >= 4 })
	must(0, command.Process.Signal(os.Interrupt))
	if _, stderr := d.finish(command, 130); !strings.Contains(stderr, "Interrupted") {
		t.Error(stderr)
	}
}

func TestACommandLeavesNoChild(t *testing.T) {
	for signal, status := range map[os.Signal]int{os.Interrupt: 130, os.Kill: -1} {
		d := newDesk(t, `bounds: {slow: {use: command, run_with: [sh, slow.sh], columns: {x: int}}}`)
		d.write("slow.sh", "trap '' INT TERM\nsleep 600 >pipe &\nwait\n")
		must(0, syscall.Mkfifo(d.path("pipe"), 0o600))
		command := d.start()
		pipe := must(os.Open(d.path("pipe"))) // opens once the grandchild has its other end, and ends when that dies
		must(0, command.Process.Signal(signal))
		d.finish(command, status)
		must(0, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
		if _, err := io.ReadAll(pipe); err != nil {
			t.Errorf("%s left a child running: %v", signal, err)
		}
	}
}

// A limit on the size of files fails writes as a full disk does, and holds for root too.
func TestFullDisk(t *testing.T) {
	d := newDesk(t, mixed)
	d.run("--out=out")
	want := d.tables("out")
	written := map[string]string{"--set=sweep.seed=[99]": d.path("cache"), "--set=description=other": "out/"}
	for change, path := range written {
		command := d.command("run", "test.yaml", "--out=out", change)
		command.Path = "/bin/sh"
		command.Args = append([]string{"sh", "-c", `ulimit -f 1; exec "$0" "$@"`}, command.Args...)
		must(0, command.Start())
		if _, stderr := d.finish(command, 1); !strings.Contains(stderr, path) {
			t.Errorf("the message does not name %s: %s", path, stderr)
		}
		d.wantTables("out", want)
	}
	d.run("--out=out")
}

func TestReadOnlyFolders(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can write anywhere; TestFullDisk takes the same paths")
	}
	d := newDesk(t, mixed)
	d.run("--out=out")
	want := d.tables("out")
	for _, folder := range []string{"out", "cache"} {
		must(0, exec.Command("chmod", "-R", "a-w", d.path(folder)).Run())
		_, stderr := d.finish(d.start("--out=out", "--set=models.kernel.length="+fmt.Sprint(len(folder))), 1)
		if must(0, exec.Command("chmod", "-R", "u+w", d.path(folder)).Run()); !strings.Contains(stderr, folder) {
			t.Errorf("the message does not name %s: %s", folder, stderr)
		}
		d.wantTables("out", want)
	}
}

func TestContentDecidesNotSizeOrTime(t *testing.T) {
	d := newDesk(t, `
datasets:
  rows: {use: table, path: rows.csv, target: y}
  part: {use: sample, from: rows, n: 2}
models: {kernel: {use: gaussian, length: 3}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: part, lambda: 0.1}}`)
	for _, c := range []struct {
		content string
		age     int64
		ran     int
	}{
		{"x,y\n1,2\n3,4\n5,6\n", 1, 4},
		{"x,y\n1,2\n3,4\n5,6\n", 2, 0},
		{"x,y\n1,2\n3,4\n7,6\n", 2, 3},
		{"x;y\n1;2\n3;4\n7;6\n", 2, 1},
	} {
		d.write("rows.csv", c.content)
		must(0, os.Chtimes(d.path("rows.csv"), time.Unix(c.age, 0), time.Unix(c.age, 0)))
		if counts := d.run(); counts.Ran != c.ran {
			t.Errorf("%+v: got %+v", c, counts)
		}
	}
}
