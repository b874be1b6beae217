package analysis

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// Select keeps the best row of each group.
var Select = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "select",
	Doc:     "The row of each group with the smallest or largest value in a column. The first of equals wins, and NULL never does unless the group has nothing else.",
	Example: "from: flow, over: [t], smallest: test_loss",
}, selectParams{}, selectRows)

type selectParams struct {
	reduceParams
	Smallest string `param:"smallest" doc:"The column to minimize."`
	Largest  string `param:"largest" doc:"The column to maximize."`
}

func selectRows(_ *registry.Job, p *selectParams) (*results.Table, error) {
	if (p.Smallest == "") == (p.Largest == "") {
		return nil, registry.Faultf("smallest", "give either smallest or largest")
	}
	g, err := p.group()
	if err != nil {
		return nil, err
	}
	param, sign := "smallest", 1.0
	if p.Largest != "" {
		param, sign = "largest", -1
	}
	by, err := g.Numbers(param, p.Smallest+p.Largest)
	if err != nil {
		return nil, err
	}
	winners := make([]int, len(g.groups))
	for i, group := range g.groups {
		winners[i] = group[0]
		for _, row := range group {
			if best := winners[i]; by[0].Null[best] && !by[0].Null[row] || sign*by[0].Number(row) < sign*by[0].Number(best) {
				winners[i] = row
			}
		}
	}
	table, brief := g.Take(winners), slices.ContainsFunc(g.Columns, func(c *results.Column) bool { return c.Main })
	for i, c := range table.Columns { // what was reduced across is now a result
		if was := g.Columns[i]; !slices.Contains(g.keys, was) {
			c.Key, c.Group, c.Main = false, "", c.Main || brief && (was.Key || was == by[0])
		}
	}
	return g.AddMissing(table), nil
}
