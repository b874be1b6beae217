package spec

import (
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// A Job is one stage at one combination of its axes. The runner fills in the digests in its parameters.
type Job struct {
	Stage       *Stage
	Params      any
	Coordinates []any // the values of Stage.Axes
	Links       []LinkUse
	Files       []FileUse
	Sources     []SourceUse
}

// A LinkUse is a link in a job's parameters.
type LinkUse struct {
	*registry.Link

	stage *Stage
	at    position
}

// A FileUse is a file in a job's parameters. Param is nil for one from a registry.FileNamer.
type FileUse struct {
	*registry.File
	Param *registry.Param
}

// A SourceUse is a source in a job's parameters, and the tables that stack up to it.
type SourceUse struct {
	*registry.Source
	Parts []TablePart

	axes []*axis
}

// A TablePart is one stage's table within a source.
type TablePart struct {
	Stage       *Stage
	Table       string
	Coordinates []any // the values of the axes that name it

	at position
}

// Axes writes the job's place in the sweep, as "seed=1, noise=0.4".
func (j *Job) Axes() string {
	parts := make([]string, len(j.Coordinates))
	for i, value := range j.Coordinates {
		parts[i] = j.Stage.Axes[i].Name + "=" + results.Format(value)
	}
	return strings.Join(parts, ", ")
}

func (j *Job) String() string {
	if len(j.Coordinates) == 0 {
		return j.Stage.Name
	}
	return j.Stage.Name + " (" + j.Axes() + ")"
}

// Stack builds a source's table from each part's. Where axes name the parts, their values stand before the rows.
func (s SourceUse) Stack(tableOf func(TablePart) *results.Table) *results.Table {
	if len(s.axes) == 0 {
		return tableOf(s.Parts[0])
	}
	stack := results.NewTable("", fields(s.axes)...)
	for _, key := range stack.Columns {
		key.Stacks = true
	}
	var tables []*results.Table
	for _, part := range s.Parts {
		table := s.withAxes(tableOf(part), part)
		tables = append(tables, table)
		stack.Extend(table)
	}
	for _, c := range stack.Columns {
		uniteKeys(c, tables)
	}
	return stack
}

// withAxes puts the values of the axes that name a part before its rows.
// Of a table that is itself swept along one of them, it keeps that value's rows.
func (s SourceUse) withAxes(table *results.Table, part TablePart) *results.Table {
	var added []results.Field
	var values []any
	for i, field := range fields(s.axes) {
		if swept := table.Column(field.Name); swept != nil && swept.Group != "" {
			table = table.Take(rowsWith(swept, part.Coordinates[i]))
		} else {
			added = append(added, field)
			values = append(values, part.Coordinates[i])
		}
	}
	return table.WithConstants(added, values, part.Stage.Name)
}

// uniteKeys makes a stack's column a key if it is one in any of the tables, and a sparse one if another lacks it.
func uniteKeys(c *results.Column, tables []*results.Table) {
	lacking := false
	for _, table := range tables {
		own := table.Column(c.Name)
		lacking = lacking || own == nil || own.Sparse
		if own != nil && own.Key && !c.Key {
			c.Key, c.Group = true, own.Group
		}
	}
	c.Sparse = c.Key && lacking
}

func rowsWith(c *results.Column, value any) (rows []int) {
	for row := range c.Len() {
		if c.String(row) == results.Format(value) {
			rows = append(rows, row)
		}
	}
	return rows
}

func fields(axes []*axis) (declared []results.Field) {
	for _, a := range axes {
		declared = append(declared, a.field())
	}
	return declared
}

func coordinates(axes []*axis, c cell) []any {
	values := make([]any, len(axes))
	for i, a := range axes {
		values[i] = a.in(c).coordinate()
	}
	return values
}
