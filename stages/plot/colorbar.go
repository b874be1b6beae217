package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/boundlab/boundlab/results"
)

// A colorBar maps values to colours, and shows how.
type colorBar struct {
	name      string
	low, high float64
	log       bool
	level     *float64
}

func (b *colorBar) scaled(x float64) float64 {
	if b.log {
		return math.Log(x)
	}
	return x
}

// share is how far along the bar a value lies.
func (b *colorBar) share(x float64) float64 {
	if b.low == b.high {
		return 0.5
	}
	return (b.scaled(x) - b.scaled(b.low)) / (b.scaled(b.high) - b.scaled(b.low))
}

func (b *colorBar) colorAt(share float64) color.NRGBA {
	if b.level == nil {
		return rising.at(share)
	}
	centre := b.share(*b.level)
	return diverging.at(0.5 + (share-centre)/(2*max(centre, 1-centre)))
}

func (b *colorBar) color(x float64) color.NRGBA { return b.colorAt(b.share(x)) }

// barSteps is how many shades a bar has.
const barSteps = 64

func barOver(name string, c *results.Column) *colorBar {
	b := &colorBar{name: name, low: math.Inf(1), high: math.Inf(-1)}
	for row := range c.Len() {
		if x := c.Number(row); drawable(x, false) {
			b.low, b.high = min(b.low, x), max(b.high, x)
		}
	}
	return b
}

// levels sorts rows into the shades. The first holds those without a value.
func (b *colorBar) levels(c *results.Column) []level {
	shades := make([]level, 1+barSteps)
	for row := range c.Len() {
		shade := 0
		if x := c.Number(row); drawable(x, false) {
			shade = 1 + min(barSteps-1, int(b.share(x)*barSteps))
		}
		shades[shade].rows = append(shades[shade].rows, row)
	}
	return shades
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

func (b *colorBar) width() vg.Length { return max(55, style(10).Width(legible(b.name))) }

func (b *colorBar) draw(c draw.Canvas) {
	const thickness = 12
	text, bottom, top := style(10), c.Min.Y+32, c.Max.Y-22
	text.YAlign = draw.YCenter
	height := func(share float64) vg.Length { return bottom + vg.Length(share)*(top-bottom) }
	c.FillText(text, vg.Point{X: c.Min.X, Y: c.Max.Y - 8}, legible(b.name))
	for i := range barSteps {
		share := float64(i) / barSteps
		fill(c, b.shade(i+1), vg.Point{X: c.Min.X, Y: height(share)}, vg.Point{X: c.Min.X + thickness, Y: height(share + 1./barSteps)})
	}
	ticks := []plot.Tick{{Value: b.low, Label: label(b.low, 4)}}
	if b.low < b.high && b.log {
		ticks = logTicks(b.low, b.high)
	} else if b.low < b.high {
		ticks = linearTicks(b.low, b.high)
	}
	for _, tick := range ticks {
		if y := height(b.share(tick.Value)); !tick.IsMinor() {
			c.StrokeLine2(draw.LineStyle{Color: ink, Width: 0.5}, c.Min.X+thickness, y, c.Min.X+thickness+3, y)
			c.FillText(text, vg.Point{X: c.Min.X + thickness + 5, Y: y + 1}, tick.Label)
		}
	}
}

// fill paints a rectangle a little too large, so that no seam shows beside the next.
func fill(c draw.Canvas, shade color.Color, from, to vg.Point) {
	c.SetColor(shade)
	c.Fill(vg.Rectangle{Min: from, Max: to.Add(vg.Point{X: 0.4, Y: 0.4})}.Path())
}
