//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
)

// experiment is the path of a shipped spec.
func experiment(name string) string { return filepath.Join("experiments", name+".yaml") }

// spec writes a spec in place of the last one, and returns its path.
func (b *bench) spec(format string, args ...any) string {
	path := b.path("race.yaml")
	content := "version: 1\n" + fmt.Sprintf(format, args...)
	check(os.WriteFile(path, []byte(content), 0o666))
	return path
}

// cold runs a spec on an empty cache. Each argument is a flag, or else an override.
func (b *bench) cold(spec string, args ...string) timing {
	check(os.RemoveAll(b.path("cache")))
	check(os.RemoveAll(b.path("out")))
	syscall.Sync() // Otherwise the run would wait for the removal to reach the disk.
	return b.warm(spec, args...)
}

// warm runs a spec on the cache as the last run left it.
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
	t.seconds = b.jobSeconds(stage)
	return t
}

// jobSeconds is how long a stage's one job took in the last run.
func (b *bench) jobSeconds(stage string) float64 {
	job := slices.Index(b.result("jobs", "stage").Texts, stage)
	return b.result("jobs", "seconds").Number(job)
}

// result reads a column of the last run.
func (b *bench) result(stage, name string) *results.Column {
	table, _, err := parquetfile.Read(results.Folder{Path: b.path("out")}, results.FileName(stage, ""))
	check(err)
	column := table.Column(name)
	if column == nil {
		failf("%s has no column %s", stage, name)
	}
	return column
}
