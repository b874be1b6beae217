package plot

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

var (
	ink, grey = rgb(0x1b1f24), rgb(0x8c959f)
	// distinct is the palette of Okabe and Ito, which stays distinct under colour blindness.
	distinct = []color.NRGBA{rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9), rgb(0x000000)}
	// rising gets lighter throughout, and diverging runs from blue through white to orange.
	rising    = gradient{rgb(0x3b0f5e), rgb(0x38548c), rgb(0x23908c), rgb(0x62c460), rgb(0xf5e42a)}
	diverging = gradient{rgb(0x08478a), rgb(0x6aaed6), rgb(0xf7f7f7), rgb(0xf3a450), rgb(0x9a3f00)}

	dashes = [][]vg.Length{nil, {5, 2.5}, {1.5, 2}, {6, 2, 1.5, 2}, {10, 3}}
	shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{}}
)

type gradient []color.NRGBA

// at is the colour a share of the way along.
func (g gradient) at(share float64) color.NRGBA {
	position := max(0, min(1, share)) * float64(len(g)-1)
	i := min(int(position), len(g)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (position-float64(i))*(float64(b)-float64(a))) }
	return color.NRGBA{mix(g[i].R, g[i+1].R), mix(g[i].G, g[i+1].G), mix(g[i].B, g[i+1].B), 255}
}

func colorOf(i, count int) color.NRGBA {
	if count <= len(distinct) {
		return distinct[i]
	}
	return rising.at(0.9 * float64(i) / float64(count-1))
}

func faded(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

// A look is how one series is drawn. The form picks its dashes or its marker.
type look struct {
	color  color.NRGBA
	form   int
	marker bool
}

func (l look) line() draw.LineStyle {
	return draw.LineStyle{Color: l.color, Width: 1.5, Dashes: dashes[l.form%len(dashes)]}
}

func (l look) glyph() draw.GlyphStyle {
	return draw.GlyphStyle{Color: l.color, Radius: 2.4, Shape: shapes[l.form%len(shapes)]}
}
