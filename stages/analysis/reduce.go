package analysis

import (
	"errors"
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

func (p *reduceParams) group(job *registry.Job) (g grouping, err error) {
	if g.Frame, err = p.ReadWithin(job.Reserve); err != nil {
		return g, err
	}
	if g.keys, err = g.KeysBesides(p.Over); err != nil {
		return g, err
	}
	if len(p.Over) == 0 && len(g.keys) > 0 {
		return g, registry.Faultf("over", "name the keys to reduce across: any of %s", strings.Join(results.Names(g.keys), ", "))
	}
	g.groups = results.Groups(g.keys, g.Len())
	return g, nil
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

// complete returns the values of each column, in the rows where none is NULL.
func complete(rows []int, columns ...*results.Column) [][]float64 {
	for _, c := range columns {
		if isNull := func(row int) bool { return c.Null[row] }; slices.ContainsFunc(rows, isNull) {
			rows = slices.DeleteFunc(slices.Clone(rows), isNull)
		}
	}
	values := make([][]float64, len(columns))
	for i, c := range columns {
		values[i] = make([]float64, len(rows))
		for at, row := range rows {
			values[i][at] = c.Number(row)
		}
	}
	return values
}

// pairParams name two columns of numbers.
type pairParams struct {
	reduceParams
	X string `param:"x,required" doc:"One column."`
	Y string `param:"y,required" doc:"The other."`
}

// reducePairs makes a row of each group's values of x and y.
func reducePairs[Row any](job *registry.Job, p *pairParams, reduce func(x, y []float64) Row) (*results.Table, error) {
	g, err := p.group(job)
	if err != nil {
		return nil, err
	}
	x, noX := g.Numbers("x", p.X)
	y, noY := g.Numbers("y", p.Y)
	if err := errors.Join(noX, noY); err != nil {
		return nil, err
	}
	rows := make([]Row, len(g.groups))
	for i, group := range g.groups {
		values := complete(group, x[0], y[0])
		rows[i] = reduce(values[0], values[1])
	}
	return g.result(results.Rows("", rows)), nil
}

// null is a number that a table stores as NULL.
var null = math.NaN()
