package runner

import (
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/spec"
)

// jobsAtOnce is how many rows of the table of jobs are in memory while it is written.
const jobsAtOnce = 1024

// jobsTable lists every job. Its axes stand both as text and, last, in columns of their own.
func (r *Result) jobsTable() results.Stream {
	parts := func(yield func(*results.Table, error) bool) {
		var outcomes []Outcome
		for outcome := range r.Outcomes() {
			if len(outcomes) == jobsAtOnce {
				if !yield(listJobs(outcomes, r.Experiment.Axes), nil) {
					return
				}
				outcomes = outcomes[:0]
			}
			outcomes = append(outcomes, outcome)
		}
		yield(listJobs(outcomes, r.Experiment.Axes), nil)
	}
	return results.Stream{Head: listJobs(nil, r.Experiment.Axes), Len: r.Jobs, Parts: parts}
}

func listJobs(outcomes []Outcome, axes []results.Field) *results.Table {
	table := results.NewTable("")
	for _, name := range []string{"stage", "axes", "key", "status", "seconds", "error"} {
		table.Add(results.Field{Name: name, Type: results.Text})
	}
	table.Column("seconds").Type = results.Float
	for _, o := range outcomes {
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
	for _, axis := range axes {
		if table.Column(axis.Name) != nil {
			continue
		}
		column := table.Add(axis)
		for _, o := range outcomes {
			column.Append(coordinateOn(o.Job, axis.Name))
		}
	}
	return table
}

// coordinateOn returns a job's value on an axis, or nil if the axis does not reach it.
func coordinateOn(job *spec.Job, axis string) any {
	for i, field := range job.Stage.Axes {
		if field.Name == axis {
			return job.Coordinates[i]
		}
	}
	return nil
}
