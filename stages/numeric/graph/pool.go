package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// pooling is the geometry of a pool. Its layers take one place in the window at a time, for all the windows at once.
type pooling struct {
	Window
	in, out Shape
	// floor is the least that a maximum can be, which is zero after an absorbed ReLU.
	floor float64
}

func (g *Graph) pooling(x Value, w Window) *pooling {
	if 2*w.Padding > w.Size {
		g.Refuse(x, "its padding, %d, is more than half its size, %d", w.Padding, w.Size)
	}
	out, _ := g.slide(x, w, x.Channels)
	return &pooling{Window: w, in: x.Shape, out: out, floor: math.Inf(-1)}
}

func (p *pooling) role() chainRole {
	if p.Stride < p.Size { // The windows overlap, so one pixel can reach several outputs.
		return keepsChain
	}
	return contractive
}

// A tap is one place in the windows. It leaves out the windows in which that place is padding.
type tap struct {
	*pooling
	linalg.Extent
	firstIn, firstOut int // where it starts in each image
}

// places counts those of a window. They are numbered line by line.
func (p *pooling) places() int { return p.Size * p.Size }

func (p *pooling) tap(place int) tap {
	down, across := place/p.Size-p.Padding, place%p.Size-p.Padding
	top, bottom := p.windowsInside(down, p.in.Height, p.out.Height)
	left, right := p.windowsInside(across, p.in.Width, p.out.Width)
	if bottom <= top || right <= left {
		return tap{pooling: p}
	}
	channels := p.in.Channels
	t := tap{
		pooling:  p,
		Extent:   linalg.Extent{Lines: bottom - top, Rows: right - left, Cols: channels},
		firstIn:  (top*p.Stride+down)*p.in.line() + (left*p.Stride+across)*channels,
		firstOut: top*p.out.line() + left*channels,
	}
	if p.Stride == 1 { // The pixels touch, and one long row is quicker.
		t.Rows, t.Cols = 1, t.Rows*channels
	}
	return t
}

// windowsInside returns the range of the windows along one side whose pixel at some shift is within the input.
func (p *pooling) windowsInside(shift, pixels, windows int) (first, end int) {
	first = max(0, (p.Stride-1-shift)/p.Stride)
	end = min(windows, (pixels-shift+p.Stride-1)/p.Stride)
	return first, end
}

// inputs is the pixels that a tap meets in an image of the input's shape.
func inputs[T linalg.Float](t tap, image []T) linalg.Strided[T] {
	return linalg.Strided[T]{Data: image[t.firstIn:], Stride: t.Stride * t.in.Channels, LineStride: t.Stride * t.in.line()}
}

// outputs is the pixels of their windows in an image of the output's shape.
func outputs[T linalg.Float](t tap, image []T) linalg.Strided[T] {
	return linalg.Strided[T]{Data: image[t.firstOut:], Stride: t.out.Channels, LineStride: t.out.line()}
}
