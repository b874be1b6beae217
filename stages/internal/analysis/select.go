package analysis

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// Select keeps the best row of each group.
var Select = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "select",
	Doc: "The row of each group with the smallest or largest value in a column. " +
		"The first of equals wins, and NULL never does unless the group has nothing else.",
	Example: "from: flow, over: [t], smallest: test_loss",
}, selectParams{}, selectRows)

type selectParams struct {
	reduceParams
	Smallest string `param:"smallest" doc:"The column to minimize."`
	Largest  string `param:"largest" doc:"The column to maximize."`
}

func selectRows(job *registry.Job, p *selectParams) (*results.Table, error) {
	if (p.Smallest == "") == (p.Largest == "") {
		return nil, registry.Faultf("smallest", "give either smallest or largest")
	}
	g, err := p.group(job)
	if err != nil {
		return nil, err
	}
	param, sign := "smallest", 1
	if p.Largest != "" {
		param, sign = "largest", -1
	}
	columns, err := g.Numbers(param, p.Smallest+p.Largest)
	if err != nil {
		return nil, err
	}
	by := columns[0]
	winners := make([]int, len(g.groups))
	for i, group := range g.groups {
		best := group[0]
		for _, row := range group {
			if !by.Null[row] && (by.Null[best] || sign*by.Compare(row, best) < 0) {
				best = row
			}
		}
		winners[i] = best
	}
	table := g.Take(winners)
	for i, c := range table.Columns {
		original := g.Columns[i]
		if slices.Contains(g.keys, original) {
			continue
		}
		// A key that was chosen across is now a result, and a short printout shows it beside what chose it.
		c.Key, c.Group = false, ""
		if g.HasMain() && (original.Key || original == by) {
			c.Main = true
		}
	}
	return g.AddMissing(table), nil
}
