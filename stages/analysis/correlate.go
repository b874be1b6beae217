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
		samples := [2][]float64{x, y}
		var ranked [2]statistic.Ranking
		job.For(2, func(i int) { ranked[i] = statistic.Rank(samples[i]) })
		found := row{Count: len(x)}
		measures := []func(){
			func() { found.Kendall = statistic.Kendall(ranked[0], ranked[1]) },
			func() { found.Spearman = statistic.Spearman(ranked[0], ranked[1]) },
			func() { found.Pearson = statistic.Pearson(x, y) },
		}
		job.For(len(measures), func(i int) { measures[i]() })
		return found
	})
})
