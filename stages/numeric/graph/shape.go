package graph

import (
	"cmp"
	"fmt"
	"strconv"
)

// A Shape is that of one row's value: an image, stored by row, column and then channel, or a flat vector.
// A graph that is only being checked may have zero for an extent that the data has yet to decide.
type Shape struct {
	Channels, Height, Width int
	Flat                    bool
}

// Flat is the shape of a vector, which is stored as one pixel.
func Flat(width int) Shape { return Shape{Channels: width, Height: 1, Width: 1, Flat: true} }

// Image is the shape of an image.
func Image(channels, height, width int) Shape {
	return Shape{Channels: channels, Height: height, Width: width}
}

// Size counts the numbers.
func (s Shape) Size() int { return s.Height * s.line() }

func (s Shape) pixels() int { return s.Height * s.Width }

// line counts the numbers in one line of pixels.
func (s Shape) line() int { return s.Width * s.Channels }

// String gives the extents in PyTorch's order.
func (s Shape) String() string {
	text := func(extent int) string {
		if extent == 0 {
			return "?"
		}
		return strconv.Itoa(extent)
	}
	if s.Flat {
		return fmt.Sprintf("[%s]", text(s.Channels))
	}
	return fmt.Sprintf("[%s, %s, %s]", text(s.Channels), text(s.Height), text(s.Width))
}

// Fits reports whether two shapes can be the same.
func (s Shape) Fits(other Shape) bool {
	_, same := s.merge(other)
	return same
}

// merge returns all that is known of two shapes, and whether they can be the same.
func (s Shape) merge(other Shape) (Shape, bool) {
	fill := func(a, b Shape) Shape {
		return Shape{cmp.Or(a.Channels, b.Channels), cmp.Or(a.Height, b.Height), cmp.Or(a.Width, b.Width), a.Flat}
	}
	return fill(s, other), fill(s, other) == fill(other, s)
}

// A Window is a square that slides over an image, within a border that is Padding wide.
type Window struct {
	Size, Stride, Padding int
	// WholeTiles has a convolution take Winograd's form just when its tiles fit the image. It changes only the rounding.
	WholeTiles bool
}

// slide returns the shape with a pixel for each place of the window, or else refuses x.
func (g *Graph) slide(x Value, w Window, channels int) (out Shape, ok bool) {
	tooSmall := func(extent int) bool { return extent > 0 && extent+2*w.Padding < w.Size }
	places := func(extent int) int {
		if extent == 0 {
			return 0
		}
		return (extent+2*w.Padding-w.Size)/w.Stride + 1
	}
	switch {
	case x.Flat:
		g.Refuse(x, "it needs an image, [channels, height, width], but gets %v", x.Shape)
	case tooSmall(x.Height) || tooSmall(x.Width):
		least := w.Size - 2*w.Padding
		g.Refuse(x, "it needs at least %v, but gets %v", Image(x.Channels, least, least), x.Shape)
	}
	return Image(channels, places(x.Height), places(x.Width)), g.err == nil
}
