package query

import (
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// Checkpoints is the parameter that chooses among the checkpoints of the tables that a stage reads.
type Checkpoints struct {
	At string `param:"at" enum:"all,last" default:"\"all\"" doc:"With last, each table keeps only each job's last checkpoint, before any join or filter. t is then no key, so runs that end at different times join and group."`
}

// Choose returns the sources with only the chosen checkpoints.
func (p Checkpoints) Choose(sources []registry.Source) []registry.Source {
	if p.At != "last" {
		return sources
	}
	chosen := slices.Clone(sources)
	for i, source := range sources {
		chosen[i].Table = lastCheckpoints(source.Table)
	}
	return chosen
}

// lastCheckpoints keeps the rows at each job's largest t, and makes t an ordinary column.
// A table without checkpoints holds at every t, so it stays whole.
func lastCheckpoints(table *results.Table) *results.Table {
	time := trainingTime(table)
	if time == nil {
		return table
	}
	axes := slices.DeleteFunc(table.Keys(), func(c *results.Column) bool { return !c.IsAxis() })
	var rows []int
	for _, job := range results.Groups(axes, table.Len()) {
		last := job[0]
		for _, row := range job {
			if !time.Null[row] && (time.Null[last] || time.Compare(row, last) > 0) {
				last = row
			}
		}
		for _, row := range job {
			if time.Compare(row, last) == 0 {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)

	kept := table.Take(rows)
	time = kept.Column(time.Name)
	time.Key, time.Sparse = false, false
	time.Main = kept.HasMain()
	return kept
}

// trainingTime returns the key that tells checkpoints apart, or nil. Where an axis is named t, that key is STAGE_t.
func trainingTime(table *results.Table) *results.Column {
	plain := table.Column("t")
	renamed := plain != nil && plain.IsAxis()
	for _, key := range table.Keys() {
		if key.IsAxis() {
			continue
		}
		if key == plain || renamed && strings.HasSuffix(key.Name, "_t") {
			return key
		}
	}
	return nil
}
