package analysis

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
)

// CombineRanks makes one score of several, as AZ-NAS does.
var CombineRanks = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "combine_ranks",
	Doc: "The joined tables with the column score, which combines several columns by their ranks. Larger is better. " +
		"It is Σ weight·ln(rank/N) over the columns, within a group of N rows. " +
		"The best row has rank N, ties have their mean rank, and NULL is worst.",
	Example: "from: flow, over: [t], smallest: [train_loss, test_loss]",
}, combineParams{}, combineRanks)

type combineParams struct {
	reduceParams
	Largest  []string `param:"largest" doc:"The columns in which the largest value is best."`
	Smallest []string `param:"smallest" doc:"The columns in which the smallest value is best."`

	Weights []registry.Named[float64] `param:"weights" above:"0" max:"1e6" doc:"The weights of some of those columns, by name. The others have 1."`
}

func (p *combineParams) weight(column string) float64 {
	for _, weight := range p.Weights {
		if weight.Name == column {
			return weight.Value
		}
	}
	return 1
}

func combineRanks(job *registry.Job, p *combineParams) (*results.Table, error) {
	if len(p.Largest)+len(p.Smallest) == 0 {
		return nil, registry.Faultf("largest", "name the columns to combine, in largest or smallest")
	}
	names := slices.Concat(p.Largest, p.Smallest)
	for _, weight := range p.Weights {
		if !slices.Contains(names, weight.Name) {
			const format = "%s is in neither largest nor smallest: %s"
			return nil, registry.Faultf("weights", format, weight.Name, registry.Suggest(weight.Name, names))
		}
	}
	g, err := p.group(job)
	if err != nil {
		return nil, err
	}
	largest, noLargest := g.Numbers("largest", p.Largest...)
	smallest, noSmallest := g.Numbers("smallest", p.Smallest...)
	if err := errors.Join(noLargest, noSmallest); err != nil {
		return nil, err
	}
	for _, c := range smallest {
		if slices.Contains(largest, c) {
			return nil, registry.Faultf("smallest", "%s is in largest too", c.Name)
		}
	}
	if old := g.Column("score"); old != nil && old.Key {
		return nil, registry.Faultf("from", "score is a key, and cannot be replaced: give the axis another name")
	}

	score := &results.Column{
		Field: results.Field{Name: "score", Type: results.Float, Main: true},
		Null:  make([]bool, g.Len()), Floats: make([]float64, g.Len()),
	}
	job.For(len(g.groups), func(i int) {
		group := g.groups[i]
		sums := make([]float64, len(group))
		for i, c := range largest {
			floats.AddScaled(sums, p.weight(p.Largest[i]), logRanks(numbers(c, group), 1))
		}
		for i, c := range smallest {
			floats.AddScaled(sums, p.weight(p.Smallest[i]), logRanks(numbers(c, group), -1))
		}
		for place, row := range group {
			// Rounding lets ranks with one product, such as 2 × 6 and 3 × 4, tie.
			score.Floats[row] = results.Round(sums[place])
		}
	})
	for _, c := range g.Columns {
		c.Main = slices.Contains(largest, c) || slices.Contains(smallest, c)
	}
	g.Put(score)
	return g.AddMissing(g.Table), nil
}

// logRanks returns ln(rank/N) of each value times sign. NaN stands for NULL, and ranks below all the others.
func logRanks(values []float64, sign float64) []float64 {
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	floats.Scale(sign, known)
	ranks := statistic.Rank(known).MeanRanks()
	nulls := float64(len(values) - len(known))

	logs := make([]float64, len(values))
	for i, x := range values {
		rank := (nulls + 1) / 2
		if !math.IsNaN(x) {
			rank = nulls + ranks[0]
			ranks = ranks[1:]
		}
		logs[i] = math.Log(rank / float64(len(values)))
	}
	return logs
}
