package plot

import (
	"cmp"
	"errors"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/statistic"
)

// Histogram counts values in bins.
var Histogram = registry.DefineReader(about("histogram", "How many rows fall in each bin of a column.", "from: flow, x: train_loss"),
	histogramParams{}, drawHistogram)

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

func drawHistogram(job *registry.Job, p *histogramParams) (*results.Table, error) {
	f, err := p.ReadWithin(job.Reserve)
	if err != nil {
		return nil, err
	}
	x, noX := f.Numbers("x", p.X)
	by, noColor := optional(f, "color", p.Color)
	panels, noPanels := p.panels(f)
	_, noKeys := f.KeysBesides(p.Over)
	if err := errors.Join(noX, noColor, noPanels, noKeys, p.checkLines(p.LogX, p.LogY)); err != nil || job.Rehearsal {
		return nil, err
	}
	scale, unscale := func(x float64) float64 { return x }, func(x float64) float64 { return x }
	if p.LogX {
		scale, unscale = math.Log, math.Exp
	}
	scaled := make([]float64, 0, f.Len())
	values := func(rows []int) []float64 {
		scaled = scaled[:0]
		for _, row := range rows {
			if value := x[0].Number(row); drawable(value, p.LogX) {
				scaled = append(scaled, scale(value))
			}
		}
		return scaled
	}
	low, high, count := math.Inf(1), math.Inf(-1), 0
	for _, panel := range panels {
		if found := values(panel.rows); len(found) > 0 {
			low, high, count = min(low, floats.Min(found)), max(high, floats.Max(found)), count+len(found)
		}
	}
	if count == 0 {
		return nil, errNothing
	}
	bins := statistic.NewHistogram(low, high, *cmp.Or(p.Bins, new(statistic.Bins(count))))
	figure, colors := p.newFigure(), levels(by, f.Len())
	if total := bins.Count * len(colors) * len(panels); total > maxBars {
		return nil, registry.Faultf("color", "%s has %d values, which makes %d bars, over the limit of %d: "+
			"colour by a column with fewer, or lower bins", p.Color, len(colors), total, maxBars)
	}
	if by != nil {
		figure.key = newLegend(p.Color, colors, nil, false)
	}
	byColor := splitter(colors, f.Len())
	for _, panel := range panels {
		drawn := newPanel(panel.label, cmp.Or(p.XLabel, p.X), cmp.Or(p.YLabel, "count"))
		drawn.Add(grid{})
		for shade, rows := range byColor(panel.rows) {
			drawn.Add(p.outline(bins, bins.Counts(values(rows)), unscale, colorOf(shade, len(colors))))
		}
		drawn.Add(references{referenceParams: p.referenceParams})
		figure.panels = append(figure.panels, drawn)
	}
	across, up, err := figure.extents()
	if err != nil {
		return nil, err
	}
	across, up = across.with(p.XLine...), up.with(p.YLine...)
	for _, panel := range figure.panels {
		setRange(&panel.X, across.low, across.high, p.LogX)
		setRange(&panel.Y, up.low, up.high, p.LogY)
		panel.Y.Min = up.low // An empty bin lies on the axis.
	}
	return figure.save(job)
}

// bars is a filled outline.
type bars struct{ series }

func (p *histogramParams) outline(bins statistic.Histogram, counts []float64, unscale func(float64) float64, shade color.NRGBA) (b bars) {
	floor := 0.0
	if b.color = shade; p.LogY {
		floor = 0.5
	}
	heights := slices.Concat([]float64{0}, counts, []float64{0})
	for edge := range bins.Count + 1 {
		for _, height := range heights[edge : edge+2] {
			y := max(floor, height)
			b.marks = append(b.marks, mark{unscale(bins.Low + float64(edge)*bins.Width()), y, y, y})
		}
	}
	return b
}

func (b bars) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	var corners []vg.Point
	for _, m := range b.marks {
		corners = append(corners, vg.Point{X: toX(m.place), Y: toY(m.value)})
	}
	c.FillPolygon(faded(b.color, 70), corners)
	c.StrokeLines(b.line(), corners)
}
