package plot

import (
	"image/color"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

var (
	grey = rgb(0x8c959f)
	// distinct is the palette of Okabe and Ito, which stays distinct under colour blindness.
	distinct = []color.NRGBA{
		rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9), rgb(0x000000),
	}
	// rising gets lighter throughout, and diverging runs from blue through white to orange.
	rising    = gradient{rgb(0x3b0f5e), rgb(0x38548c), rgb(0x23908c), rgb(0x62c460), rgb(0xf5e42a)}
	diverging = gradient{rgb(0x08478a), rgb(0x6aaed6), rgb(0xf7f7f7), rgb(0xf3a450), rgb(0x9a3f00)}

	dashes = [][]vg.Length{nil, {3.6, 1.8}, {1.1, 1.4}, {4.5, 1.4, 1.1, 1.4}, {8, 2}}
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
	return rising.at(0.9 * float64(i) / float64(count-1)) // Its last tenth is too pale for a line.
}

// faded is a pen that fills with a colour that lets others show through.
func faded(c color.NRGBA, alpha uint8) picture.Pen {
	c.A = alpha
	return picture.Pen{Color: c}
}

// A look is how one series is drawn. The form picks its dashes or its marker.
type look struct {
	color  color.NRGBA
	form   int
	marker bool
}

const lineWidth, barWidth, markerRadius = 1.1, 0.6, 1.9

func (l look) line() picture.Pen {
	return picture.Pen{Color: l.color, Width: lineWidth, Dashes: dashes[l.form%len(dashes)]}
}

func (l look) bar() picture.Pen { return picture.Pen{Color: l.color, Width: barWidth} }

// glyph returns a marker round the origin: a disc, a triangle, a square, a cross or a plus. They look equally heavy.
func (l look) glyph(radius vg.Length) (picture.Pen, vg.Path) {
	at := func(x, y vg.Length) vg.Point { return vg.Point{X: x * radius, Y: y * radius} }
	filled, stroked := picture.Pen{Color: l.color}, picture.Pen{Color: l.color, Width: 0.45 * radius}
	switch l.form % 5 {
	case 1:
		return filled, picture.Through(at(0, 1.25), at(-1.15, -0.8), at(1.15, -0.8))
	case 2:
		return filled, vg.Rectangle{Min: at(-0.87, -0.87), Max: at(0.87, 0.87)}.Path()
	case 3:
		return stroked, append(picture.Through(at(-1, -1), at(1, 1)), picture.Through(at(-1, 1), at(1, -1))...)
	case 4:
		return stroked, append(picture.Through(at(-1.2, 0), at(1.2, 0)), picture.Through(at(0, -1.2), at(0, 1.2))...)
	}
	const k = 0.5523 // With its controls this far out, a cubic curve is a quarter circle.
	disc := picture.Through(at(1, 0))
	disc.CubeTo(at(1, k), at(k, 1), at(0, 1))
	disc.CubeTo(at(-k, 1), at(-1, k), at(-1, 0))
	disc.CubeTo(at(-1, -k), at(-k, -1), at(0, -1))
	disc.CubeTo(at(k, -1), at(1, -k), at(1, 0))
	return filled, disc
}
