// Package picture holds a drawing as shapes and text, and writes it as SVG, PDF and PNG.
// A figure is laid out once, into a Picture, so that the three files agree. Each format has a file here.
package picture

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

// A Picture is shapes on white, under text. Its origin is at the bottom left.
type Picture struct {
	Width, Height vg.Length
	// Zoom is how many points of the page one unit of the picture takes.
	Zoom   vg.Length
	Shapes []Shape
	Labels []Label
}

// A Shape is a path of lines and cubic curves with its origin at a point, so that many shapes can share one path.
type Shape struct {
	Path vg.Path
	At   vg.Point
	Pen
}

// A Pen strokes a path, with round joins and flat ends. One without a width fills it.
type Pen struct {
	Color  color.NRGBA
	Width  vg.Length
	Dashes []vg.Length
}

// A Label is a run of text that is turned about its start, anticlockwise.
type Label struct {
	tex.Run
	Degrees float64
}

// Ink is the colour of all text.
var Ink = color.NRGBA{0x1b, 0x1f, 0x24, 0xff}

// Draw adds a path with its origin at a point.
func (p *Picture) Draw(pen Pen, path vg.Path, at vg.Point) {
	p.Shapes = append(p.Shapes, Shape{path, at, pen})
}

// Line joins some points. A pen without a width fills the polygon that they make.
func (p *Picture) Line(pen Pen, points ...vg.Point) { p.Draw(pen, Through(points...), vg.Point{}) }

// Through returns the path that joins some points.
func Through(points ...vg.Point) vg.Path {
	path := make(vg.Path, 0, len(points))
	path.Move(points[0])
	for _, point := range points[1:] {
		path.Line(point)
	}
	return path
}

// An Anchor is a point of a box, as shares of its width and height from its bottom left.
type Anchor struct{ X, Y vg.Length }

// The middles of a box's sides, and its top left corner.
var (
	Left    = Anchor{0, 0.5}
	Right   = Anchor{1, 0.5}
	Top     = Anchor{0.5, 1}
	Bottom  = Anchor{0.5, 0}
	TopLeft = Anchor{0, 1}
)

// Write adds text with its anchor at a point, turned anticlockwise about it.
func (p *Picture) Write(text tex.Box, anchor Anchor, at vg.Point, degrees float64) {
	pivot := vg.Point{X: anchor.X * text.Width, Y: anchor.Y*text.Height() - text.Descent}
	place := func(point vg.Point) vg.Point { return at.Add(turned(point.Sub(pivot), degrees)) }
	for _, run := range text.Runs {
		run.At = place(run.At)
		p.Labels = append(p.Labels, Label{run, degrees})
	}
	for _, path := range text.Ink {
		p.Draw(Pen{Color: Ink}, tex.Transform(path, place), vg.Point{})
	}
}

func turned(p vg.Point, degrees float64) vg.Point {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return vg.Point{X: p.X*vg.Length(cos) - p.Y*vg.Length(sin), Y: p.X*vg.Length(sin) + p.Y*vg.Length(cos)}
}

// appendNumbers writes each with a space behind it, to a hundredth of a point, which no printer resolves.
// It goes through whole numbers, as a large plot has millions of them and AppendFloat is several times slower.
func appendNumbers(to []byte, numbers ...vg.Length) []byte {
	for _, x := range numbers {
		hundredths := int64(math.Round(float64(x) * 100))
		if hundredths < 0 {
			to = append(to, '-')
			hundredths = -hundredths
		}
		to = strconv.AppendInt(to, hundredths/100, 10)
		if fraction := byte(hundredths % 100); fraction != 0 {
			to = append(to, '.', '0'+fraction/10, '0'+fraction%10)
		}
		to = append(to, ' ')
	}
	return to
}

// appendPoints writes the control points and the end of one step of a shape's path.
func (s Shape) appendPoints(to []byte, step vg.PathComp) []byte {
	if step.Type == vg.CloseComp {
		return to
	}
	for _, control := range step.Control {
		to = appendNumbers(to, s.At.X+control.X, s.At.Y+control.Y)
	}
	return appendNumbers(to, s.At.X+step.Pos.X, s.At.Y+step.Pos.Y)
}
