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
func (s Shape) merge(other Shape) (merged Shape, same bool) {
	merged = s.filledFrom(other)
	return merged, merged == other.filledFrom(s)
}

// filledFrom takes the other shape's extents where its own are not known.
func (s Shape) filledFrom(other Shape) Shape {
	s.Channels = cmp.Or(s.Channels, other.Channels)
	s.Height = cmp.Or(s.Height, other.Height)
	s.Width = cmp.Or(s.Width, other.Width)
	return s
}

// A Window is a square that slides over an image, within a border that is Padding wide.
type Window struct {
	Size, Stride, Padding int
	// WholeTiles has a convolution take Winograd's form just when its tiles fit the image. It changes only the rounding.
	WholeTiles bool
}

// places counts the window's places along one side of an image. It is zero if the side is not known yet.
func (w Window) places(side int) int {
	if side == 0 {
		return 0
	}
	return (side+2*w.Padding-w.Size)/w.Stride + 1
}

// slide returns the shape with a pixel for each place of the window, or else refuses x.
func (g *Graph) slide(x Value, w Window, channels int) (out Shape, ok bool) {
	g.requireImage(x)
	least := w.Size - 2*w.Padding
	tooSmall := func(side int) bool { return side > 0 && side < least }
	if tooSmall(x.Height) || tooSmall(x.Width) {
		g.Refuse(x, "it needs at least %v, but gets %v", Image(x.Channels, least, least), x.Shape)
	}
	return Image(channels, w.places(x.Height), w.places(x.Width)), g.err == nil
}

// requireImage refuses a flat value.
func (g *Graph) requireImage(x Value) {
	if x.Flat {
		g.Refuse(x, "it needs an image, [channels, height, width], but gets %v", x.Shape)
	}
}
