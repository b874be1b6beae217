package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
)

// A colorBar is an axis that maps values to colours.
type colorBar struct {
	axis
	level *float64 // the value at which the colours change sides
}

const (
	barSteps     = 64 // how many shades a bar shows
	barThickness = 7
)

func (b *colorBar) colorAt(share float64) color.NRGBA {
	if b.level == nil {
		return rising.at(share)
	}
	centre := b.share(*b.level)
	return diverging.at(0.5 + (share-centre)/(2*max(centre, 1-centre)))
}

func (b *colorBar) color(x float64) color.NRGBA { return b.colorAt(b.share(x)) }

// barOver returns a bar for a column, and sorts the rows into its shades. The first holds those without a value.
func barOver(c *results.Column) (*colorBar, []level) {
	values := noExtent
	for row := range c.Len() {
		if x := c.Number(row); drawable(x, false) {
			values = values.with(x)
		}
	}
	b := &colorBar{}
	b.span(values, false)
	shades := make([]level, 1+barSteps)
	for row := range c.Len() {
		shade := 0
		if x := c.Number(row); drawable(x, false) {
			shade = 1 + min(barSteps-1, int(b.share(x)*barSteps))
		}
		shades[shade].rows = append(shades[shade].rows, row)
	}
	return b, shades
}

func (b *colorBar) shade(level int) color.NRGBA {
	if level == 0 {
		return grey
	}
	return b.colorAt((float64(level) - 0.5) / barSteps)
}

func (b *colorBar) separates(x, y float64) bool {
	return b.level != nil && !math.IsNaN(y) && (x > *b.level) != (y > *b.level)
}

// draw puts the bar's bottom left at the corner.
func (b *colorBar) draw(p *picture.Picture, l *layout, corner vg.Point) {
	at := func(x vg.Length, share float64) vg.Point {
		return corner.Add(vg.Point{X: x, Y: vg.Length(share) * l.barHeight()})
	}
	step := tile(vg.Point{X: barThickness - seam, Y: l.barHeight() / barSteps})
	for i := range barSteps {
		p.Draw(picture.Pen{Color: b.shade(i + 1)}, step, at(0, float64(i)/barSteps))
	}
	for _, t := range majors(l.barTicks) {
		label, start := t.mark(p, at(barThickness, t.share), vg.Point{X: 1})
		p.Write(label, picture.Left, start, 0)
	}
	middle := within(l.height, at(0, 0.5).Y, l.barLabel.Width)
	p.Write(l.barLabel, picture.Bottom, vg.Point{X: l.width - margin, Y: middle}, 90)
}

// seam is how far a tile reaches under the next, so that no white shows between them.
const seam = 0.35

func tile(size vg.Point) vg.Path {
	return vg.Rectangle{Max: size.Add(vg.Point{X: seam, Y: seam})}.Path()
}
