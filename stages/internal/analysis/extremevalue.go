package analysis

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
)

// ExtremeValue estimates a supremum from maxima, as Appendix A.3 of Chen et al. (2023) does.
var ExtremeValue = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "extreme_value",
	Doc: "A supremum estimated from a column of maxima, " +
		"by a maximum-likelihood fit of the reverse Weibull law exp(−((endpoint − x)/scale)^shape). " +
		"It gives those three, the largest value as maximum, " +
		"ks and p_value of a Kolmogorov–Smirnov test, count, and fit. " +
		"fit is ok, or says why the numbers are NULL: unbounded_likelihood (the shape falls below 1), " +
		"no_endpoint (it runs off to infinity) or too_few_values. " +
		"The table density has x, the fitted density, and the observed histogram.",
	Assumes: "The maxima must be independent. The test uses the fitted parameters, so its p_value is too high.",
	Example: "from: flow, over: [t], column: train_loss",
	More:    []*results.Table{results.Rows[densityRow]("density", nil)},
}, extremeParams{}, fitExtremes)

type extremeParams struct {
	reduceParams
	Column string `param:"column,required" doc:"The maxima."`
}

type extremeRow struct {
	Endpoint float64 `column:"endpoint"`
	Scale    float64 `column:"scale"`
	Shape    float64 `column:"shape"`
	Maximum  float64 `column:"maximum"`
	KS       float64 `column:"ks"`
	PValue   float64 `column:"p_value"`
	Count    int     `column:"count"`
	Fit      string  `column:"fit"`
}

type densityRow struct {
	X        float64 `column:"x,key" doc:"A value of the maxima."`
	Density  float64 `column:"density" doc:"The fitted density there, if there is a fit."`
	Observed float64 `column:"observed" doc:"The height of the maxima's histogram there."`
}

func fitExtremes(job *registry.Job, p *extremeParams) (*results.Table, error) {
	g, err := p.group(job)
	if err != nil {
		return nil, err
	}
	column, err := g.Numbers("column", p.Column)
	if err != nil {
		return nil, err
	}
	rows := make([]extremeRow, len(g.groups))
	curves := make([][]densityRow, len(g.groups))
	job.For(len(rows), func(i int) { rows[i], curves[i] = fitMaxima(knownNumbers(column[0], g.groups[i])) })
	var owners []int
	for i, curve := range curves {
		owners = append(owners, slices.Repeat(g.groups[i][:1], len(curve))...)
	}
	job.Emit(g.behindKeys(owners, results.Rows("density", slices.Concat(curves...))))
	return g.result(results.Rows("", rows)), nil
}

// curvePoints is enough for the density to plot as a smooth line.
const curvePoints = 300

func fitMaxima(maxima []float64) (extremeRow, []densityRow) {
	law, outcome := statistic.FitReverseWeibull(maxima)
	row := extremeRow{
		Endpoint: null, Scale: null, Shape: null, Maximum: null, KS: null, PValue: null,
		Count: len(maxima), Fit: string(outcome),
	}
	if len(maxima) > 0 {
		row.Maximum = floats.Max(maxima)
	}
	if outcome == statistic.TooFewValues {
		return row, nil
	}
	if outcome == statistic.Fitted {
		row.Endpoint = law.Endpoint
		row.Scale = law.Scale
		row.Shape = law.Shape
		row.KS, row.PValue = statistic.KolmogorovSmirnov(maxima, law.CDF)
	}
	histogram := statistic.NewHistogram(floats.Min(maxima), row.Maximum, statistic.Bins(len(maxima)))
	heights := histogram.Densities(maxima)
	margin := (histogram.High - histogram.Low) / 4 // The law's tails reach past the values.
	var curve []densityRow
	for _, x := range floats.Span(make([]float64, curvePoints), histogram.Low-margin, histogram.High+margin) {
		point := densityRow{X: x, Density: null}
		if outcome == statistic.Fitted {
			point.Density = law.Density(x)
		}
		if x >= histogram.Low && x <= histogram.High {
			point.Observed = heights[histogram.Bin(x)]
		}
		curve = append(curve, point)
	}
	return row, curve
}
