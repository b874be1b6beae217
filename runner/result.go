package runner

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/spec"
)

// Counts says how many jobs ended each way.
type Counts struct {
	Jobs    int `json:"jobs"`
	Ran     int `json:"ran"`
	Cached  int `json:"cached"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

func (c *Counts) count(status Status) {
	c.Jobs++
	switch status {
	case Ran:
		c.Ran++
	case Cached:
		c.Cached++
	case Failed:
		c.Failed++
	case Skipped:
		c.Skipped++
	}
}

// A Result is everything that a run gave.
type Result struct {
	Counts
	Fetched    int // of the cached jobs, those that came from the remote
	Seconds    float64
	Experiment *spec.Experiment
	Stages     []StageResult // by section; a stage that reads tables and has no result is left out
	// Data holds the digests of the files that were read or fetched, by name.
	Data map[string]string

	run *run // the pass that gave it
}

// Outcomes yields what became of each job. The Job of one that succeeded may be only an outline.
func (r *Result) Outcomes() iter.Seq[Outcome] { return r.run.outcomes }

// Failures lists the outcomes of the jobs that failed or were skipped.
func (r *Result) Failures() (failures []Outcome) {
	for j := range r.run.wholeJobs(nil) {
		if !j.Status.succeeded() {
			failures = append(failures, j.Outcome)
		}
	}
	return failures
}

// A StageResult is one stage's main table, if it has one, and its files.
type StageResult struct {
	Stage *spec.Stage
	assembly
}

// Further returns the stage's other tables, whose rows may still be in the cache.
func (s StageResult) Further() (streams []results.Stream) {
	for _, table := range s.further {
		streams = append(streams, table.Stream)
	}
	return streams
}

// Exceeded counts the rows of a bound in which the gap is above it.
func (s StageResult) Exceeded() (rows int) {
	if s.Stage.Kind.Standing == "" {
		return 0
	}
	for _, table := range s.Tables {
		rows += exceeded(table)
	}
	for _, stream := range s.Further() {
		if stream.Head.Column(registry.HoldsColumn) == nil {
			continue
		}
		for part, err := range stream.Parts {
			if err == nil { // Writing the table reports an error.
				rows += exceeded(part)
			}
		}
	}
	return rows
}

func exceeded(table *results.Table) (rows int) {
	holds := table.Column(registry.HoldsColumn)
	if holds == nil {
		return 0
	}
	for row := range holds.Len() {
		if holds.Value(row) == false {
			rows++
		}
	}
	return rows
}

// Read returns the table STAGE or STAGE.TABLE, or nil if there is none. A sweep leaves large tables of the second
// sort in the cache. So Read fails if they have left it, and cannot be computed again.
func (r *Result) Read(name string) (*results.Table, error) {
	stage, table, _ := strings.Cut(name, ".")
	for _, s := range r.Stages {
		if s.Stage.Name == stage {
			return s.table(table)
		}
	}
	return nil, nil
}

// Table is Read, with nil for an error.
func (r *Result) Table(name string) *results.Table {
	table, _ := r.Read(name)
	return table
}

// Streams returns the stages' tables, by the names of their files.
func (r *Result) Streams() map[string]results.Stream {
	streams := map[string]results.Stream{}
	for _, s := range r.Stages {
		for _, table := range s.Tables {
			streams[results.FileName(s.Stage.Name, "")] = table.Stream()
		}
		for _, stream := range s.Further() {
			streams[results.FileName(s.Stage.Name, stream.Head.Name)] = stream
		}
	}
	return streams
}

// Tables is Streams with each as Table gives it.
func (r *Result) Tables() map[string]*results.Table {
	tables := map[string]*results.Table{}
	for file := range r.Streams() {
		tables[file] = r.Table(strings.TrimSuffix(file, ".parquet"))
	}
	return tables
}

// gather counts the outcomes, and assembles each stage's tables.
func (r *run) gather() *Result {
	result := &Result{Experiment: r.experiment, Data: digests(r.wholeJobs(nil), false), run: r}
	for index := range r.graph.chosenIn(0, len(r.jobs)) {
		result.count(r.status(index))
	}
	for j := range r.wholeJobs(nil) {
		if j.isFetched() {
			result.Fetched++
		}
	}
	stages := slices.SortedFunc(maps.Values(r.stages), func(a, b *stage) int {
		return cmp.Or(a.Kind.Section.Compare(b.Kind.Section), a.first-b.first)
	})
	r.threads.occupy(func() {
		r.threads.parallelFor(context.Background())(len(stages), func(i int) { stages[i].output() })
	})
	for _, s := range stages {
		if len(s.Reads) > 0 && !r.status(s.first).succeeded() {
			continue
		}
		result.Stages = append(result.Stages, StageResult{s.Stage, s.output()})
		for name, digest := range s.output().Fetched {
			result.Data[name] = string(digest)
		}
	}
	return result
}
