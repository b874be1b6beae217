package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// pooling is the geometry of a pool. Its layers make one line of the output at a time, as a matrix with a row for each
// pixel. For one place in the window, the input's pixels are such a matrix too, whose rows lie a stride apart.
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

// lines returns the range of the input's lines that an output line's windows cover.
func (p *pooling) lines(y int) (top, bottom int) {
	top = y*p.Stride - p.Padding
	return max(top, 0), min(top+p.Size, p.in.Height)
}

// A tap is one column of the windows of a line. It leaves out the windows in which that column is padding.
type tap struct {
	rows, cols int // of the matrices
	in, out    int // where they start in their lines
	inStride   int
}

func (p *pooling) tap(column int) tap {
	channels := p.in.Channels
	shift := column - p.Padding
	first := max(0, (p.Stride-1-shift)/p.Stride)
	end := min(p.out.Width, (p.in.Width-shift+p.Stride-1)/p.Stride)
	if end <= first {
		return tap{}
	}
	t := tap{
		rows: end - first, cols: channels,
		in: (first*p.Stride + shift) * channels, out: first * channels, inStride: p.Stride * channels,
	}
	if p.Stride == 1 { // The pixels touch, and one long row is quicker.
		t.rows, t.cols = 1, t.rows*channels
	}
	return t
}

// inputs is the pixels that a tap meets in a line of the input.
func inputs[T linalg.Float](t tap, line []T) linalg.Strided[T] {
	return linalg.Strided[T]{Data: line[t.in:], Stride: t.inStride}
}

// outputs is the pixels of their windows in a line of the output.
func outputs[T linalg.Float](t tap, line []T) linalg.Strided[T] {
	return linalg.Strided[T]{Data: line[t.out:], Stride: t.cols}
}

// lineOf is line y of an image.
func lineOf[T linalg.Float](s Shape, image []T, y int) []T { return image[y*s.line():][:s.line()] }

// eachLineBack visits the output's lines in order. It clears the lines of dx just before they are first added to.
func eachLineBack[T linalg.Float](p *pooling, dx []T, visit func(y, top, bottom int)) {
	cleared := 0
	for y := range p.out.Height {
		top, bottom := p.lines(y)
		clear(dx[cleared : bottom*p.in.line()])
		cleared = bottom * p.in.line()
		visit(y, top, bottom)
	}
	clear(dx[cleared:])
}
