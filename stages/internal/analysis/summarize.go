package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
)

// Summarize gives descriptive statistics.
var Summarize = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "summarize",
	Doc: "Statistics of each group of rows. " +
		"For each column X it gives X_mean, X_std (of a sample, so NULL for one row), " +
		"X_min, X_median and X_max, leaving out NULLs, and then count.",
	Example: "from: flow, over: [t], columns: [train_loss]",
}, summarizeParams{}, summarize)

type summarizeParams struct {
	reduceParams
	Columns []string `param:"columns" doc:"What to summarize. Default: every column of numbers that is not a key."`
}

var statistics = []string{"mean", "std", "min", "median", "max"}

func summarize(job *registry.Job, p *summarizeParams) (*results.Table, error) {
	g, err := p.group(job)
	if err != nil {
		return nil, err
	}
	columns, err := g.Numbers("columns", p.Columns...)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		for _, c := range g.Columns {
			if !c.Key && c.Type.Numeric() {
				columns = append(columns, c)
			}
		}
	}
	table := declareSummary(columns, p.Columns != nil)
	job.For(len(columns), func(c int) {
		for _, group := range g.groups {
			for i, x := range describe(knownNumbers(columns[c], group)) {
				table.Columns[c*len(statistics)+i].AppendFloat(x)
			}
		}
		if columns[c].Type == results.Float {
			means, deviations := table.Columns[c*len(statistics)], table.Columns[c*len(statistics)+1]
			deviations.Noise += roundingOf(means.Floats)
		}
	})
	count := table.Add(results.Field{Name: "count", Type: results.Int, Main: true})
	for _, group := range g.groups {
		count.Append(len(group))
	}
	return g.result(table), nil
}

// roundingOf is how far apart float32 may put numbers of such sizes that should be equal. Their deviation is then that
// on one processor, and zero on another. It is a power of ten, so that it is itself the same on both.
func roundingOf(numbers []float64) float64 {
	const digits = 6
	largest := 0.0
	for _, x := range numbers {
		if !math.IsInf(x, 0) {
			largest = max(largest, math.Abs(x))
		}
	}
	if largest == 0 {
		return 0
	}
	return math.Pow10(int(math.Round(math.Log10(largest))) - digits)
}

// declareSummary returns the statistics' columns. A short printout has the mean and deviation of columns that
// were named, or else the means of the main ones.
func declareSummary(columns []*results.Column, named bool) *results.Table {
	anyMain := slices.ContainsFunc(columns, func(c *results.Column) bool { return c.Main })
	table := &results.Table{}
	for _, c := range columns {
		shown := map[string]bool{"mean": named || c.Main || !anyMain, "std": named}
		for _, name := range statistics {
			table.Add(results.Field{Name: c.Name + "_" + name, Type: results.Float, Main: shown[name], Noise: c.Noise})
		}
	}
	return table
}

// describe returns the statistics, in their order.
func describe(values []float64) [5]float64 {
	if len(values) == 0 {
		return [5]float64{null, null, null, null, null}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	least, most := floats.Min(values), floats.Max(values)
	return [5]float64{mean, deviation, least, statistic.Median(values), most}
}
