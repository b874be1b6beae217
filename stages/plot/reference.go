package plot

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/boundlab/boundlab/registry"
)

// referenceParams place the lines that data are read against.
type referenceParams struct {
	XLine []float64 `param:"x_line" doc:"Draw a vertical reference line at each of these values of x."`
	YLine []float64 `param:"y_line" doc:"Draw a horizontal reference line at each of these values of y."`
}

func (p *referenceParams) checkLines(logX, logY bool) error {
	if slices.ContainsFunc(p.XLine, func(x float64) bool { return !drawable(x, logX) }) {
		return registry.Faultf("x_line", "it must be finite, and positive with log_x")
	}
	if slices.ContainsFunc(p.YLine, func(y float64) bool { return !drawable(y, logY) }) {
		return registry.Faultf("y_line", "it must be finite, and positive with log_y")
	}
	return nil
}

// references draws those lines. The diagonal needs equal ranges on the two axes.
type references struct {
	referenceParams
	diagonal bool
}

func (r references) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	dashed := draw.LineStyle{Color: rgb(0x57606a), Width: 0.75, Dashes: []vg.Length{3, 2}}
	for _, x := range r.XLine {
		c.StrokeLine2(dashed, toX(x), c.Min.Y, toX(x), c.Max.Y)
	}
	for _, y := range r.YLine {
		c.StrokeLine2(dashed, c.Min.X, toY(y), c.Max.X, toY(y))
	}
	if r.diagonal {
		c.StrokeLine2(dashed, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
	}
}
