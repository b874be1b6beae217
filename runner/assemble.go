package runner

import (
	"maps"
	"slices"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// An assembly is what the jobs of a stage gave.
type assembly struct {
	registry.Output // Its only table is the main one.
	further         []*furtherTable
}

// assemble stacks the jobs' main tables behind their axes, in sweep order, and lists their further tables.
func (r *run) assemble(s *stage) assembly {
	all := assembly{Output: registry.Output{Files: map[string][]byte{}, Fetched: map[string]registry.Digest{}}}
	for _, declared := range s.Tables {
		head := declared.Take(nil)
		head.Open = false
		if !isFurther(head) {
			all.Tables = append(all.Tables, head)
			continue
		}
		f := &furtherTable{run: r, stage: s}
		f.Head, f.Parts = head, f.parts
		f.whole = sync.OnceValues(func() (*results.Table, error) { return f.Table() })
		all.further = append(all.further, f)
	}
	taken := map[string]bool{}
	for index := range r.graph.chosenIn(s.first, s.Jobs) {
		j := r.finished(index)
		if !j.Status.succeeded() {
			continue
		}
		own := j.product.output()
		s.place(j, own.Saved, taken)
		for _, table := range own.Tables {
			if f := all.furtherTable(table.Name); f != nil {
				f.add(j, table)
			} else if !isFurther(table) && len(all.Tables) > 0 {
				extendSweep(all.Tables[0], s.withAxes(j, table), s.count)
			}
		}
		maps.Copy(all.Files, own.Files)
		maps.Copy(all.Fetched, own.Fetched)
	}
	return all
}

// withAxes puts a job's table behind its axes.
func (s *stage) withAxes(j *job, table *results.Table) *results.Table {
	return s.withPaths(j, table).WithConstants(s.Axes, j.Job.Coordinates, s.Name)
}

func (a assembly) furtherTable(name string) *furtherTable {
	for _, f := range a.further {
		if f.Head.Name == name {
			return f
		}
	}
	return nil
}

// table returns a whole table, or nil if the stage has none of that name.
func (a assembly) table(name string) (*results.Table, error) {
	if f := a.furtherTable(name); f != nil {
		return f.whole()
	}
	if name == "" && len(a.Tables) > 0 {
		return a.Tables[0], nil
	}
	return nil, nil
}

// missing lists the axes of the jobs without a result, beside a column of ones that counts them.
func (r *run) missing(s *stage) *results.Table {
	table := results.NewTable("", append(slices.Clone(s.Axes), results.Field{Name: "(count)", Type: results.Int})...)
	for j := range r.wholeJobs(s) {
		if !j.Status.succeeded() {
			table.AppendRow(append(slices.Clone(j.Job.Coordinates), 1)...)
		}
	}
	return table
}
