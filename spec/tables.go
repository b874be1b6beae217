package spec

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// This file works out a stage's columns before anything runs, so that a wrong column name is found at once.

// declarations collects the tables of a stage's jobs.
type declarations struct{ all, previous []*results.Table }

func (d *declarations) add(tables []*results.Table) {
	if !slices.Equal(tables, d.previous) { // Most jobs of a sweep share their kind's declaration.
		d.all = append(d.all, tables...)
	}
	d.previous = tables
}

// declare unites the jobs' tables by name, behind the stage's axes.
func (s *Stage) declare(tables []*results.Table) {
	for _, table := range s.Kind.Complete(tables) {
		if len(table.Columns) == 0 && !table.Open {
			continue
		}
		if s.Table(table.Name) == nil {
			s.Tables = append(s.Tables, results.NewTable(table.Name))
		}
		withAxes := table.Take(nil).WithConstants(s.Axes, s.Outline(0).Coordinates, s.Name)
		s.Table(table.Name).Extend(withAxes)
	}
}

// tablesOf declares one job's tables.
func (l *loader) tablesOf(job *Job) []*results.Table {
	kind := job.Stage.Kind
	columnsKnown := l.declareSources(job)
	if shaper, ok := job.Params.(registry.Shaper); ok {
		return shaper.Tables(kind.Tables)
	}
	switch {
	case !kind.Rehearses || job.Stage.broken:
		return kind.Tables
	case columnsKnown:
		return l.rehearse(job)
	}
	return openTables(kind)
}

// declareSources gives a job's sources their declared tables, and reports whether those have all their columns.
func (l *loader) declareSources(job *Job) (columnsKnown bool) {
	declared := func(part TablePart) *results.Table { return part.Stage.Table(part.Table) }
	columnsKnown = true
	for _, source := range job.Sources {
		for _, part := range source.Parts {
			if declared(part) == nil {
				l.reportNoTable(part)
				job.Stage.broken = true
				return false
			}
		}
		source.Table = source.Stack(declared)
		source.Missing = &results.Table{}
		columnsKnown = columnsKnown && !source.Table.Open
	}
	return columnsKnown
}

func (l *loader) reportNoTable(part TablePart) {
	stage := part.Stage
	var names []string
	for _, table := range stage.Tables {
		names = append(names, strings.TrimSuffix(stage.Name+"."+table.Name, "."))
	}
	advice := registry.Suggest(stage.Name+"."+part.Table, names)
	l.add(part.at, "%s has no such table with these parameters: %s", stage.Name, advice)
}

// rehearse runs a reader on tables without rows, which shows its columns and its mistakes.
func (l *loader) rehearse(job *Job) []*results.Table {
	rehearsal := &registry.Job{
		Context: context.Background(), Log: hclog.NewNullLogger(), Rehearsal: true, For: registry.Serially,
	}
	_, err := job.Stage.Kind.Run(rehearsal, job.Params)
	l.report(job, err)
	tables := rehearsal.Output.Tables
	slices.SortFunc(tables, func(a, b *results.Table) int { return strings.Compare(a.Name, b.Name) })
	return tables
}

// openTables declares the tables of a reader whose columns depend on the data.
func openTables(kind *registry.Kind) (open []*results.Table) {
	if kind.Files != nil { // A stage that draws has no table.
		return nil
	}
	for _, table := range kind.Tables {
		open = append(open, &results.Table{Name: table.Name, Open: true})
	}
	return open
}
