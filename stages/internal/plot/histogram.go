package plot

import (
	"cmp"
	"errors"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/statistic"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

// Histogram counts values in bins.
var Histogram = registry.DefineReader(about("histogram",
	"How many rows fall in each bin of a column.",
	"from: flow, x: train_loss"),
	histogramParams{figureParams: figureDefaults},
	func(job *registry.Job, p *histogramParams) (*results.Table, error) { return nil, p.draw(job) })

type histogramParams struct {
	figureParams
	X     string   `param:"x,required" doc:"The column to count."`
	Color string   `param:"color" doc:"Count each value of this column apart."`
	Bins  *int     `param:"bins" min:"1" max:"1000" doc:"How many. Default: twice the cube root of the number of rows."`
	Over  []string `param:"over" doc:"Keys to pool. A histogram pools all that color and panel leave, so this only documents them."`
	referenceParams
}

// maxBars bounds bins × colours × panels, which can far exceed the rows.
const maxBars = 100_000

func (p *histogramParams) draw(job *registry.Job) error {
	f, err := p.Read(job)
	if err != nil {
		return err
	}
	figure, noFigure := p.newFigure()
	x, noX := f.Numbers("x", p.X)
	by, noColor := optional(f, "color", p.Color)
	panels, noPanels := p.panels(f, figure.names)
	_, noKeys := f.KeysBesides(p.Over)
	err = errors.Join(noFigure, noX, noColor, noPanels, noKeys, p.checkLines(p.LogX, p.LogY))
	if err != nil || job.Rehearsal {
		return err
	}
	colors := figure.names.levels(by, byValue(by, f.Len()), maxName)
	if err := figure.names.applyList([]string{p.X}, colors, by != nil); err != nil {
		return err
	}
	figure.x.labelByDefault(figure.names.column(p.X))
	figure.y.labelByDefault(tex.Plain("count"))
	if by != nil {
		figure.legend = legend{colorEntries(figure.names.column(p.Color), colors, false)}
	}
	if err := p.count(figure, x[0], panels, colors); err != nil {
		return err
	}
	return figure.save(job)
}

// count gives the figure its panels, and ranges that hold their bars.
func (p *histogramParams) count(figure *figure, x *results.Column, panels, colors []level) error {
	figure.x.log = p.LogX // The bins are equal on the axis' own scale.
	scaled := make([]float64, 0, x.Len())
	values := func(rows []int) []float64 {
		scaled = scaled[:0]
		for _, row := range rows {
			if value := x.Number(row); drawable(value, p.LogX) {
				scaled = append(scaled, figure.x.scaled(value))
			}
		}
		return scaled
	}
	all, total := noExtent, 0
	for _, l := range panels {
		if found := values(l.rows); len(found) > 0 {
			all = all.with(floats.Min(found), floats.Max(found))
			total += len(found)
		}
	}
	if total == 0 {
		return errNothing
	}
	bins := statistic.NewHistogram(all.low, all.high, *cmp.Or(p.Bins, new(statistic.Bins(total))))
	if bars := bins.Count * len(colors) * len(panels); bars > maxBars {
		return registry.Faultf("color", "%s has %d values, which makes %d bars, over the limit of %d: "+
			"colour by a column with fewer, or lower bins", p.Color, len(colors), bars, maxBars)
	}
	edges := make([]float64, bins.Count+1)
	for i := range edges {
		edges[i] = figure.x.unscaled(bins.Low + float64(i)*bins.Width())
	}
	floor := 0.0
	if p.LogY { // A bin of one row must still show.
		floor = 0.5
	}
	heights := noExtent.with(floor).with(p.YLine...)
	byColor := splitter(colors, x.Len())
	for _, l := range panels {
		layers := []layer{grid{}}
		for shade, rows := range byColor(l.rows) {
			counts := bins.Counts(values(rows))
			heights = heights.with(max(floor, floats.Max(counts)))
			layers = append(layers, bars{edges, counts, colorOf(shade, len(colors))})
		}
		layers = append(layers, references{referenceParams: p.referenceParams})
		figure.panels = append(figure.panels, panel{l.label, layers})
	}
	figure.x.cover(noExtent.with(edges...).with(p.XLine...), p.LogX)
	figure.y.cover(heights, p.LogY)
	figure.y.ends.low = figure.y.scaled(heights.low) // An empty bin lies on the axis.
	return nil
}

// bars is the filled outline of a histogram.
type bars struct {
	edges, counts []float64
	color         color.NRGBA
}

func (b bars) draw(v view) {
	heights := slices.Concat([]float64{0}, b.counts, []float64{0})
	var corners []vg.Point
	for i, edge := range b.edges {
		corners = append(corners, v.at(edge, heights[i]), v.at(edge, heights[i+1]))
	}
	v.Line(faded(b.color, 70), corners...)
	v.Line(look{color: b.color}.line(), corners...)
}
