package analysis

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/statistic"
)

// Correlate measures how two columns vary together.
var Correlate = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "correlate",
	Doc:     "Correlations of two columns in each group. It gives kendall (τ-b, which allows for ties), spearman, pearson, and the count of rows where neither is NULL.",
	Example: "from: flow, over: [t], x: train_loss, y: test_loss",
}, pairParams{}, func(job *registry.Job, p *pairParams) (*results.Table, error) {
	type row struct {
		Kendall  float64 `column:"kendall"`
		Spearman float64 `column:"spearman"`
		Pearson  float64 `column:"pearson"`
		Count    int     `column:"count"`
	}
	return reducePairs(job, p, func(x, y []float64) row {
		measures, found := []func(x, y []float64) float64{statistic.Kendall, statistic.Spearman, statistic.Pearson}, make([]float64, 3)
		job.For(len(found), func(i int) { found[i] = measures[i](x, y) })
		return row{found[0], found[1], found[2], len(x)}
	})
})
