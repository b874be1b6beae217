package plot

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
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

func (r references) draw(v view) {
	dashed := picture.Pen{Color: rgb(0x57606a), Width: barWidth, Dashes: []vg.Length{2.5, 1.5}}
	for _, x := range r.XLine {
		v.Line(dashed, v.atShares(v.x.share(x), 0), v.atShares(v.x.share(x), 1))
	}
	for _, y := range r.YLine {
		v.Line(dashed, v.atShares(0, v.y.share(y)), v.atShares(1, v.y.share(y)))
	}
	if r.diagonal {
		v.Line(dashed, v.area.Min, v.area.Max)
	}
}
