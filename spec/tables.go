package spec

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// declareTables works out a stage's columns before anything runs, so that a wrong column name is found at once.
func (l *loader) declareTables(stage *Stage) {
	var shapes [][]*results.Table
	for _, job := range stage.Jobs {
		tables, known := stage.Kind.Tables, l.findSources(job)
		if shaper, ok := job.Params.(registry.Shaper); ok {
			tables = shaper.Tables(tables)
		} else if stage.Kind.Rehearses && !stage.broken {
			tables = l.rehearse(job, known)
		}
		if len(shapes) == 0 || !slices.Equal(tables, shapes[len(shapes)-1]) {
			shapes = append(shapes, tables)
		}
	}
	for _, table := range stage.Kind.Complete(slices.Concat(shapes...)) {
		if len(table.Columns) == 0 && !table.Open {
			continue
		}
		if stage.Table(table.Name) == nil {
			stage.Tables = append(stage.Tables, results.NewTable(table.Name))
		}
		stage.Table(table.Name).Extend(table.Take(nil).Labelled(stage.Axes, stage.Jobs[0].Labels, stage.Name))
	}
}

// findSources gives a job's sources their declared tables, and reports whether those have all their columns.
func (l *loader) findSources(job *Job) (known bool) {
	known = true
	for _, source := range job.Sources {
		for _, part := range source.Parts {
			if part.Stage.Table(part.Table) == nil {
				var names []string
				for _, table := range part.Stage.Tables {
					names = append(names, strings.TrimSuffix(part.Stage.Name+"."+table.Name, "."))
				}
				l.add(part.at, "%s has no such table with these parameters: %s", part.Stage.Name, registry.Suggest(part.Stage.Name+"."+part.Table, names))
				job.Stage.broken = true
				return false
			}
		}
		source.Table = source.Stack(func(part TablePart) *results.Table { return part.Stage.Table(part.Table) })
		source.Missing, known = &results.Table{}, known && !source.Table.Open
	}
	return known
}

func (l *loader) rehearse(job *Job, known bool) []*results.Table {
	if known {
		rehearsal := &registry.Job{Context: context.Background(), Log: hclog.NewNullLogger(), Rehearsal: true}
		rehearsal.For = func(n int, body func(int)) {
			for i := range n {
				body(i)
			}
		}
		_, err := job.Stage.Kind.Run(rehearsal, job.Params)
		l.report(job, err)
		return slices.SortedFunc(slices.Values(rehearsal.Output.Tables), func(a, b *results.Table) int { return strings.Compare(a.Name, b.Name) })
	}
	var open []*results.Table
	for _, table := range job.Stage.Kind.Tables {
		if job.Stage.Kind.Files == nil { // a stage that draws has no table
			open = append(open, &results.Table{Name: table.Name, Open: true})
		}
	}
	return open
}
