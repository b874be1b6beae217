package runner

import (
	"maps"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// assemble stacks the jobs' tables behind their axes, in sweep order.
func (s *stage) assemble() registry.Output {
	all := registry.Output{Files: map[string][]byte{}, Fetched: map[string]registry.Digest{}}
	for _, declared := range s.Tables {
		table := declared.Take(nil)
		table.Open, all.Tables = false, append(all.Tables, table)
	}
	taken := map[string]bool{}
	for _, j := range s.jobs {
		var own registry.Output
		if !j.Status.succeeded() {
			continue
		}
		if err := j.product.Output.Unpack(&own); err != nil {
			panic(err) // It passed its checksum, and its key covers the code that packed it.
		}
		s.place(j, &own, taken)
		for _, table := range own.Tables {
			if at := slices.IndexFunc(all.Tables, func(t *results.Table) bool { return t.Name == table.Name }); at >= 0 {
				all.Tables[at].Extend(table.Labelled(s.Axes, j.Job.Labels, s.Name))
			}
		}
		maps.Copy(all.Files, own.Files)
		maps.Copy(all.Fetched, own.Fetched)
	}
	return all
}

func (s *stage) table(name string) *results.Table {
	return s.output().Tables[slices.Index(s.Tables, s.Table(name))]
}

// missing lists the axes of the jobs without a result, beside a column of ones that counts them.
func (s *stage) missing() *results.Table {
	table := results.NewTable("", append(slices.Clone(s.Axes), results.Field{Name: "(count)", Type: results.Int})...)
	for _, j := range s.jobs {
		if !j.Status.succeeded() {
			table.AppendRow(append(slices.Clone(j.Job.Labels), 1)...)
		}
	}
	return table
}
