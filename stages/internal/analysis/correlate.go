package analysis

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
)

// Correlate measures how two columns vary together.
var Correlate = registry.DefineReader(registry.About{
	Section: registry.Analyses, Name: "correlate",
	Doc: "Correlations of two columns in each group. It gives kendall (τ-b, which allows for ties), " +
		"spearman, pearson, and the count of points, which are the rows where neither is NULL. " +
		"kendall_low and kendall_high are a 95% percentile bootstrap interval, NULL for under five points. " +
		"granulated is the mean, over the keys in over, of the mean τ along that key with the others held fixed. " +
		"There, τ counts as 0 where x or y does not move.",
	Assumes: "The interval takes the points of a group for independent draws.",
	Example: "from: flow, over: [t], x: [train_loss, train_error], y: test_loss",
}, correlateParams{Resamples: 1000}, correlate)

type correlateParams struct {
	reduceParams
	X         registry.Either[string, string] `param:"x,required" doc:"One column, or a list of them. A list adds the key x, which holds their names."`
	Y         string                          `param:"y,required" doc:"The other column."`
	Repeats   []string                        `param:"repeats" doc:"Keys to average x and y across first, such as seed. Each average is then one point."`
	Resamples int                             `param:"resamples" min:"0" max:"10000" doc:"How many resamples the bootstrap takes. With 0 there is no interval."`
	Seed      int                             `param:"seed" doc:"Draws the resamples."`
}

type correlationRow struct {
	Kendall     float64 `column:"kendall"`
	Spearman    float64 `column:"spearman"`
	Pearson     float64 `column:"pearson"`
	Count       int     `column:"count"`
	KendallLow  float64 `column:"kendall_low"`
	KendallHigh float64 `column:"kendall_high"`
	Granulated  float64 `column:"granulated"`
}

func correlate(job *registry.Job, p *correlateParams) (*results.Table, error) {
	frame, err := p.Read(job)
	if err != nil {
		return nil, err
	}
	unrepeated, err := frame.Besides(frame.Keys(), "repeats", p.Repeats)
	if err != nil {
		return nil, err
	}
	g, err := groupAcross(frame, unrepeated, p.Over)
	if err != nil {
		return nil, err
	}
	d := design{axes: axesOf(unrepeated, g.keys), averaged: len(p.Repeats) > 0}
	names := p.X.List
	if p.X.One != nil {
		names = []string{*p.X.One}
	}
	xs, noX := g.Numbers("x", names...)
	ys, noY := g.Numbers("y", p.Y)
	if err := errors.Join(noX, noY); err != nil {
		return nil, err
	}
	for i, x := range xs {
		if slices.Contains(xs[:i], x) {
			return nil, registry.Faultf("x", "%s is there twice", names[i])
		}
	}

	bootstrap := &statistic.Bootstrap{Resamples: p.Resamples, Seed: p.Seed}
	rows := make([]correlationRow, len(g.groups)*len(xs))
	job.For(len(rows), func(i int) {
		group, x := g.groups[i/len(xs)], xs[i%len(xs)]
		rows[i] = d.measure(job, bootstrap, d.points(group, x, ys[0]))
	})

	table := results.Rows("", rows)
	owners := make([]int, len(rows))
	xNames := &results.Column{Field: results.Field{Name: "x", Type: results.Text, Key: true}}
	for i := range rows {
		owners[i] = g.groups[i/len(xs)][0]
		xNames.Append(names[i%len(xs)])
	}
	if p.X.One == nil {
		table.Columns = slices.Insert(table.Columns, 0, xNames)
	}
	return g.AddMissing(g.behindKeys(owners, table)), nil
}

func (d design) measure(job *registry.Job, bootstrap *statistic.Bootstrap, s points) correlationRow {
	samples := [2][]float64{s.x, s.y}
	var ranked [2]statistic.Ranking
	job.For(2, func(i int) { ranked[i] = statistic.Rank(samples[i]) })

	row := correlationRow{Count: len(s.x)}
	steps := []func(){
		func() {
			row.Kendall, row.KendallLow, row.KendallHigh = bootstrap.Kendall(ranked[0], ranked[1])
		},
		func() {
			row.Spearman = statistic.Spearman(ranked[0], ranked[1])
			row.Pearson = statistic.Pearson(s.x, s.y)
		},
	}
	job.For(len(steps), func(i int) { steps[i]() })

	switch {
	case len(d.axes) == 0 || math.IsNaN(row.Kendall):
		row.Granulated = null
	case len(d.axes) == 1: // Nothing is held fixed.
		row.Granulated = row.Kendall
	default:
		row.Granulated = d.granulated(s)
	}
	return row
}

// A design says how the rows of a group differ.
type design struct {
	axes     [][]*results.Column // the keys in over; those that are paired make one axis
	averaged bool                // whether rows that agree in the axes are repeats of one point
}

// axesOf lists the keys that are not fixed, with paired ones together.
func axesOf(keys, fixed []*results.Column) (axes [][]*results.Column) {
	for _, key := range keys {
		if slices.Contains(fixed, key) {
			continue
		}
		paired := slices.IndexFunc(axes, func(axis []*results.Column) bool { return axis[0].MovesWith(key.Field) })
		if paired >= 0 {
			axes[paired] = append(axes[paired], key)
		} else {
			axes = append(axes, []*results.Column{key})
		}
	}
	return axes
}

// points are what is correlated. Each comes with a row that has its keys.
type points struct {
	x, y []float64
	rows []int
}

func (d design) points(group []int, x, y *results.Column) points {
	rows := withoutNulls(group, x, y)
	all := points{numbers(x, rows), numbers(y, rows), rows}
	if !d.averaged {
		return all
	}
	var means points
	for _, repeats := range all.agreeingIn(d.axes) {
		meanX := stat.Mean(statistic.Arranged(all.x, repeats), nil)
		meanY := stat.Mean(statistic.Arranged(all.y, repeats), nil)
		if math.IsNaN(meanX) || math.IsNaN(meanY) { // Infinities of both signs have no mean.
			continue
		}
		means.x = append(means.x, meanX)
		means.y = append(means.y, meanY)
		means.rows = append(means.rows, rows[repeats[0]])
	}
	return means
}

// agreeingIn groups the places of the points that agree in some axes.
func (s points) agreeingIn(axes [][]*results.Column) [][]int {
	keys := &results.Table{Columns: slices.Concat(axes...)}
	return results.Groups(keys.Take(s.rows).Columns, len(s.rows))
}

// granulated is the coefficient of Jiang et al. (2020). A measure that does not move along an axis predicts nothing
// there, so it gets 0. An axis along which no two points lie is left out.
func (d design) granulated(s points) float64 {
	var ofAxes []float64
	for moving := range d.axes {
		var taus []float64
		for _, line := range s.agreeingIn(slices.Concat(d.axes[:moving], d.axes[moving+1:])) {
			if len(line) < 2 {
				continue
			}
			x := statistic.Rank(statistic.Arranged(s.x, line))
			y := statistic.Rank(statistic.Arranged(s.y, line))
			tau := statistic.Kendall(x, y)
			if math.IsNaN(tau) {
				tau = 0
			}
			taus = append(taus, tau)
		}
		if len(taus) > 0 {
			ofAxes = append(ofAxes, stat.Mean(taus, nil))
		}
	}
	return stat.Mean(ofAxes, nil)
}
