package analysis

import (
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/query"
)

// reduceParams are the parameters of the analyses that turn a group of rows into one.
type reduceParams struct {
	query.Params
	Over []string `param:"over" doc:"The keys to reduce across. The other keys make the groups."`
}

// A grouping is a frame's rows in groups.
type grouping struct {
	*query.Frame
	keys   []*results.Column
	groups [][]int
}

func (p *reduceParams) group(job *registry.Job) (grouping, error) {
	frame, err := p.Read(job)
	if err != nil {
		return grouping{}, err
	}
	return groupAcross(frame, frame.Keys(), p.Over)
}

// groupAcross groups a frame's rows by those of the keys that over does not name.
func groupAcross(frame *query.Frame, keys []*results.Column, over []string) (grouping, error) {
	if len(over) == 0 && len(keys) > 0 {
		choices := strings.Join(results.Names(keys), ", ")
		return grouping{}, registry.Faultf("over", "name the keys to reduce across: any of %s", choices)
	}
	keys, err := frame.Besides(keys, "over", over)
	if err != nil {
		return grouping{}, err
	}
	return grouping{frame, keys, results.Groups(keys, frame.Len())}, nil
}

// behindKeys puts the keys of the given rows in front of a table's columns.
func (g grouping) behindKeys(rows []int, table *results.Table) *results.Table {
	keyed := (&results.Table{Name: table.Name, Columns: g.keys}).Take(rows)
	for _, c := range table.Columns {
		for keyed.Column(c.Name) != nil {
			c.Name += "_"
		}
		keyed.Columns = append(keyed.Columns, c)
	}
	return keyed
}

// result completes a table that has one row for each group.
func (g grouping) result(table *results.Table) *results.Table {
	firsts := make([]int, len(g.groups))
	for i, group := range g.groups {
		firsts[i] = group[0]
	}
	return g.AddMissing(g.behindKeys(firsts, table))
}

// withoutNulls returns the rows in which none of the columns is NULL.
func withoutNulls(rows []int, columns ...*results.Column) []int {
	for _, c := range columns {
		isNull := func(row int) bool { return c.Null[row] }
		if slices.ContainsFunc(rows, isNull) {
			rows = slices.DeleteFunc(slices.Clone(rows), isNull)
		}
	}
	return rows
}

// numbers returns a column's values in some rows, with NaN for NULL.
func numbers(c *results.Column, rows []int) []float64 {
	values := make([]float64, len(rows))
	for place, row := range rows {
		values[place] = c.Number(row)
	}
	return values
}

// knownNumbers returns a column's values in some rows, leaving out NULLs.
func knownNumbers(c *results.Column, rows []int) []float64 { return numbers(c, withoutNulls(rows, c)) }

// null is a number that a table stores as NULL.
var null = math.NaN()
