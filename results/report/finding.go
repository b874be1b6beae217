package report

import (
	"slices"

	"github.com/boundlab/boundlab/results"
)

// A finding is a bound at a glance: its standing, whether it held, and its main numbers.
type finding struct {
	Stage
	Verdicts []verdict
	Numbers  []spread
	// The numbers are of so many rows, which may be those of the last checkpoint.
	Rows int
	Last bool
}

// A verdict counts the rows in which a measurement is within its bound, and those in which it is above.
type verdict struct {
	Measured      string
	Within, Above int
}

// comparisons are the columns that a bound's table may have side by side.
var comparisons = []struct{ words, measured, bound string }{
	{"gap", "gap", "gap_bound"},
	{"test error", "test_error", "error_bound"},
}

// A spread is a column's least and greatest value.
type spread struct {
	*results.Column
	Least, Greatest string
}

// maxNumbers is the most columns of a bound that the top of the page shows.
const maxNumbers = 10

func (r Report) findings() (findings []finding, err error) {
	for _, s := range r.Stages {
		if s.Standing == "" {
			continue
		}
		f := finding{Stage: s}
		if f.Verdicts, err = s.verdicts(); err != nil {
			return nil, err
		}
		if len(s.Tables) > 0 {
			f.summarize(s.Tables[0])
		}
		findings = append(findings, f)
	}
	return findings, nil
}

func (s Stage) streams() (streams []results.Stream) {
	for _, table := range s.Tables {
		streams = append(streams, table.Stream())
	}
	return append(streams, s.Further...)
}

func (s Stage) verdicts() (verdicts []verdict, err error) {
	for _, pair := range comparisons {
		v := verdict{Measured: pair.words}
		for _, stream := range s.streams() {
			if !hasNumbers(stream.Head, pair.measured) || !hasNumbers(stream.Head, pair.bound) {
				continue
			}
			for part, err := range stream.Parts {
				if err != nil {
					return nil, err
				}
				v.count(part.Column(pair.measured), part.Column(pair.bound))
			}
		}
		if v.Within+v.Above > 0 {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts, nil
}

func hasNumbers(table *results.Table, name string) bool {
	c := table.Column(name)
	return c != nil && c.Type.Numeric()
}

func (v *verdict) count(measured, bound *results.Column) {
	for row := range measured.Len() {
		switch {
		case measured.Null[row] || bound.Null[row]:
		case measured.Number(row) <= bound.Number(row):
			v.Within++
		default:
			v.Above++
		}
	}
}

// summarize takes the numbers that the terminal would print: the main columns, at the last checkpoint.
func (f *finding) summarize(table *results.Table) {
	last := table.Brief().Last()
	f.Rows, f.Last = last.Len(), last.Len() < table.Len()
	for _, c := range last.Columns {
		var rows []int
		for row, null := range c.Null {
			if !null {
				rows = append(rows, row)
			}
		}
		if c.Key || !c.Type.Numeric() || rows == nil || len(f.Numbers) == maxNumbers {
			continue
		}
		least, greatest := slices.MinFunc(rows, c.Compare), slices.MaxFunc(rows, c.Compare)
		f.Numbers = append(f.Numbers, spread{table.Column(c.Name), c.Short(least), c.Short(greatest)})
	}
}
