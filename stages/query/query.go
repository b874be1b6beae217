// Package query is what the stages that read tables have in common: from, at, where and over.
//
// Start at Params.Read, which chooses checkpoints (last.go), joins (join.go) and filters (expression.go).
package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// Params chooses the rows that a stage reads.
type Params struct {
	From []registry.Source `param:"from,required" doc:"A table (STAGE or STAGE.TABLE), or several, joined on the keys that they share. Where names clash, write stage.column. $axis stacks the tables that the axis names."`
	Checkpoints
	Where   string `param:"where" doc:"Keep the rows for which this expression is true, as in t == 1000 && split == \"test\"."`
	Partial bool   `param:"partial" doc:"Run even if some jobs behind the tables failed, and count them in the column missing."`
}

// Tolerates implements registry.Tolerant.
func (p *Params) Tolerates() bool { return p.Partial }

// A Frame is joined tables, whose columns can also be named as stage.column.
type Frame struct {
	*results.Table
	qualified map[string]string // the column that each stage.column became
	params    *Params
	job       *registry.Job
}

// Read joins the tables and filters their rows. Each pair of on is two more columns that must agree.
// It refuses a join for which the job cannot get the memory.
func (p *Params) Read(job *registry.Job, on ...registry.Named[string]) (*Frame, error) {
	f, err := join(job, p.Choose(p.From), on)
	if err != nil {
		return nil, err
	}
	f.params = p
	if p.Where == "" {
		return f, nil
	}
	if err := f.filter(p.Where); err != nil {
		return nil, registry.Faultf("where", "%v", err)
	}
	return f, nil
}

// filter keeps the rows for which a condition is true.
func (f *Frame) filter(condition string) error {
	e, err := f.compile(condition)
	if err != nil {
		return err
	}
	verdicts, err := e.evaluate(f.job, f.Len())
	if err != nil {
		return err
	}
	if verdicts.Type != results.Bool {
		return fmt.Errorf("%s is not true or false: compare something, as in t == 1000", condition)
	}
	rows := make([]int, 0, f.Len())
	for row, truth := range verdicts.Ints {
		if truth != 0 {
			rows = append(rows, row)
		}
		if !verdicts.Null[row] {
			continue
		}
		for _, in := range e.inputs {
			if gap := f.Lacking(in.Column, row); gap != "" {
				return fmt.Errorf("%s: write %s == nil || (%s) to keep them, "+
					"or %[2]s != nil && (%[3]s) to leave them out", gap, in.name, condition)
			}
		}
	}
	if len(rows) == 0 && f.Len() > 0 {
		return fmt.Errorf("none of the %d rows has %s", f.Len(), condition)
	}
	if len(rows) < f.Len() {
		f.job.For(len(f.Columns), func(i int) { f.Columns[i] = f.Columns[i].Take(rows) })
	}
	return nil
}

func (f *Frame) find(name string) (*results.Column, error) {
	for _, spelling := range []string{name, f.qualified[name], strings.ReplaceAll(name, ".", "_")} {
		if c := f.Column(spelling); c != nil {
			return c, nil
		}
	}
	var owners []string
	for qualified := range f.qualified {
		if strings.HasSuffix(qualified, "."+name) {
			owners = append(owners, qualified)
		}
	}
	if owners != nil {
		slices.Sort(owners)
		return nil, fmt.Errorf("several tables have %q: write %s", name, strings.Join(owners, " or "))
	}
	return nil, fmt.Errorf("there is no column %q: %s", name, registry.Suggest(name, f.Names()))
}

// Find returns the column that a parameter names.
func (f *Frame) Find(param, name string) (*results.Column, error) {
	c, err := f.find(name)
	if err != nil {
		return nil, registry.Faultf(param, "%v", err)
	}
	return c, nil
}

// Numbers returns the columns that a parameter names, none of which may be text.
func (f *Frame) Numbers(param string, names ...string) (columns []*results.Column, err error) {
	for _, name := range names {
		c, err := f.Find(param, name)
		if err != nil {
			return nil, err
		}
		if c.Type == results.Text {
			return nil, registry.Faultf(param, "%s holds text, not numbers", name)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// KeysBesides returns the keys that remain when the named ones, and those paired with them, are reduced across.
func (f *Frame) KeysBesides(over []string) ([]*results.Column, error) {
	return f.Besides(f.Keys(), "over", over)
}

// Besides returns some keys without those that a parameter names, and without those paired with them.
func (f *Frame) Besides(keys []*results.Column, param string, names []string) ([]*results.Column, error) {
	keys = slices.Clone(keys)
	for _, name := range names {
		c, err := f.Find(param, name)
		if err != nil {
			return nil, err
		}
		if !c.Key {
			choices := registry.Suggest("", results.Names(f.Keys()))
			return nil, registry.Faultf(param, "%s is not a key: %s", name, choices)
		}
		keys = slices.DeleteFunc(keys, func(key *results.Column) bool { return key.MovesWith(c.Field) })
	}
	return keys, nil
}

// AddMissing gives a partial stage's table the number of failed jobs that each row should have drawn on.
func (f *Frame) AddMissing(table *results.Table) *results.Table {
	if !f.params.Partial {
		return table
	}
	counts := make([]int, table.Len())
	for _, source := range f.params.From {
		var theirs, ours []*results.Column
		for _, key := range source.Missing.Keys() {
			if c := table.Column(key.Name); c != nil && c.Key {
				theirs, ours = append(theirs, key), append(ours, c)
			}
		}
		failed := match(ours, table.Len(), theirs, source.Missing.Len())
		for row := range counts {
			counts[row] += len(failed(row))
		}
	}
	missing := &results.Column{Field: results.Field{Name: "missing", Type: results.Int}}
	for _, count := range counts {
		missing.Append(count)
	}
	table.Put(missing)
	missing.Main = table.HasMain()
	return table
}
