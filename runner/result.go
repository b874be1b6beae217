package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"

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

// A Result is everything that a run gave.
type Result struct {
	Counts
	Seconds    float64
	Experiment *spec.Experiment
	Outcomes   []Outcome
	Stages     []StageResult // by section; a stage that reads tables and has no result is left out
	// Data holds the digests of the files that were read or fetched, by name.
	Data map[string]string
}

// A StageResult is one stage's tables and files.
type StageResult struct {
	Stage *spec.Stage
	registry.Output
}

// Exceeded counts the rows of a bound in which the gap is above it.
func (s StageResult) Exceeded() (rows int) {
	for _, table := range s.Tables {
		holds := table.Column(registry.HoldsColumn)
		if s.Stage.Kind.Standing == "" || holds == nil {
			continue
		}
		for row := range holds.Len() {
			if holds.Value(row) == false {
				rows++
			}
		}
	}
	return rows
}

// Table returns the table STAGE or STAGE.TABLE, or nil.
func (r *Result) Table(name string) *results.Table { return r.Tables()[results.FileName(name, "")] }

// Tables returns the stages' tables, by the names of their files.
func (r *Result) Tables() map[string]*results.Table {
	tables := map[string]*results.Table{}
	for _, s := range r.Stages {
		for _, table := range s.Tables {
			tables[results.FileName(s.Stage.Name, table.Name)] = table
		}
	}
	return tables
}

func (r *run) gather() *Result {
	result := &Result{Counts: Counts{Jobs: len(r.jobs)}, Experiment: r.experiment, Data: digests(r.jobs, false)}
	counters := map[Status]*int{Ran: &result.Ran, Cached: &result.Cached, Failed: &result.Failed, Skipped: &result.Skipped}
	for _, j := range r.jobs {
		*counters[j.Status]++
		result.Outcomes = append(result.Outcomes, j.Outcome)
	}
	stages := slices.SortedFunc(maps.Values(r.stages), func(a, b *stage) int {
		return cmp.Or(slices.Index(registry.Sections, a.Kind.Section)-slices.Index(registry.Sections, b.Kind.Section), a.jobs[0].Index-b.jobs[0].Index)
	})
	r.threads.occupy(func() {
		r.threads.parallelFor(context.Background())(len(stages), func(i int) { stages[i].output() })
	})
	for _, s := range stages {
		if first := s.jobs[0]; len(first.Job.Sources) > 0 && !first.Status.succeeded() {
			continue
		}
		result.Stages = append(result.Stages, StageResult{s.Stage, s.output()})
		for name, digest := range s.output().Fetched {
			result.Data[name] = string(digest)
		}
	}
	return result
}

// jobsTable lists every job. Its axes stand both as text and, last, in columns of their own.
func (r *Result) jobsTable() *results.Table {
	table := results.NewTable("")
	for _, name := range []string{"stage", "axes", "key", "status", "seconds", "error"} {
		table.Add(results.Field{Name: name, Type: results.Text})
	}
	table.Column("seconds").Type = results.Float
	for _, o := range r.Outcomes {
		var key, seconds, message any
		if o.Key != "" {
			key = o.Key
		}
		if o.Err != nil {
			message = o.Err.Error()
		} else {
			seconds = o.Seconds
		}
		table.AppendRow(o.Job.Stage.Name, o.Job.Axes(), key, string(o.Status), seconds, message)
	}
	for _, axis := range r.Experiment.Axes {
		if table.Column(axis.Name) != nil {
			continue
		}
		column := table.Add(axis)
		for _, o := range r.Outcomes {
			var label any
			if at := slices.IndexFunc(o.Job.Stage.Axes, func(f results.Field) bool { return f.Name == axis.Name }); at >= 0 {
				label = o.Job.Labels[at]
			}
			column.Append(label)
		}
	}
	return table
}
