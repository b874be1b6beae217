//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/boundlab/boundlab/results"
)

type timing struct {
	seconds float64
	peak    int64 // resident bytes
	output  string
	// processor is the seconds that a whole process spent on any core.
	processor float64
	// operations counts those in its products, if they were counted. One in float64 counts twice, as it takes two lanes.
	operations float64
}

// doing returns t with a count of operations.
func (t timing) doing(operations float64) timing {
	t.operations = operations
	return t
}

func (t timing) shareOfPeak() string {
	if t.operations == 0 {
		return "–"
	}
	return fmt.Sprintf("%.0f%%", 100*t.operations/t.seconds/peakRate())
}

func (t timing) time() string {
	switch {
	case t.seconds == 0:
		return "–"
	case t.seconds < 0.01:
		return fmt.Sprintf("%.2f ms", 1000*t.seconds)
	case t.seconds < 1:
		return fmt.Sprintf("%.0f ms", 1000*t.seconds)
	}
	return fmt.Sprintf("%.2f s", t.seconds)
}

func (t timing) memory() string {
	if t.peak == 0 {
		return "–"
	}
	return fmt.Sprintf("%d MB", t.peak/1e6)
}

// field reads a number from the JSON that the program printed.
func (t timing) field(name string) float64 {
	var fields map[string]any
	must(0, json.Unmarshal([]byte(t.output), &fields))
	return fields[name].(float64)
}

// execute times a whole process.
func execute(name string, args ...string) timing {
	var stderr strings.Builder
	command, started := exec.Command(name, args...), time.Now()
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		log.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	processor := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	//nolint:unconvert // Maxrss is 32 bits on some systems
	return timing{
		seconds: time.Since(started).Seconds(), peak: int64(peak), output: string(output), processor: processor.Seconds(),
	}
}

// script runs a peer, and takes the seconds that it reports, which leave out its start-up.
func (b *bench) script(name string, args ...string) timing {
	t := execute(b.python, append([]string{"-B", peer(name)}, args...)...)
	t.seconds = t.field("seconds")
	return t
}

// cold runs a spec on an empty cache. Each argument is a flag, or else an override.
func (b *bench) cold(spec string, args ...string) timing {
	for _, folder := range []string{"cache", "out"} {
		must(0, os.RemoveAll(filepath.Join(b.dir, folder)))
	}
	syscall.Sync() // or the run would wait for the removal to reach the disk
	return b.warm(spec, args...)
}

// coldUnder is cold with another kernel set.
func (b *bench) coldUnder(kernels, spec string) timing {
	const name = "BOUNDLAB_KERNELS"
	defer func(before string) { must(0, os.Setenv(name, before)) }(os.Getenv(name))
	must(0, os.Setenv(name, kernels))
	return b.cold(spec)
}

func (b *bench) warm(spec string, args ...string) timing {
	return execute(b.binary, runLine(b.dir, spec, args)...)
}

// runLine is the arguments of a run that keeps its cache and results in a folder.
func runLine(folder, spec string, args []string) []string {
	line := []string{
		"run", spec, "--json", "--cache", filepath.Join(folder, "cache"), "--out", filepath.Join(folder, "out"),
	}
	for _, arg := range args {
		if !strings.HasPrefix(arg, "--") {
			arg = "--set=" + arg
		}
		line = append(line, arg)
	}
	return line
}

// alone times one job, in a run of only what it needs. The memory is that run's.
func (b *bench) alone(spec, stage string) timing {
	t := b.cold(spec, "--only="+stage)
	t.seconds = b.result("jobs", "seconds").Number(slices.Index(b.result("jobs", "stage").Texts, stage))
	return t
}

// spec writes a spec, and returns its path.
func (b *bench) spec(format string, args ...any) string {
	path := filepath.Join(b.dir, "race.yaml")
	must(0, os.WriteFile(path, fmt.Appendf([]byte("version: 1\n"), format, args...), 0o666))
	return path
}

// result reads a column of the last run.
func (b *bench) result(stage, column string) *results.Column {
	table, _, err := results.Folder{Path: filepath.Join(b.dir, "out")}.Read(results.FileName(stage, ""))
	return must(table, err).Column(column)
}
