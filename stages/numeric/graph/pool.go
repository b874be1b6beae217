package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// pooling makes one line of the output at a time. It first makes a wide line, as if the stride across were 1,
// because each place in the window then meets one long run of the input. The wanted pixels are picked from that.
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

func (p *pooling) link() link {
	if p.Stride < p.Size { // the windows overlap
		return keepsChain
	}
	return contracts
}

func (p *pooling) wideLength() int { return ((p.out.Width-1)*p.Stride + 1) * p.in.Channels }

// lines returns the range of the input's lines that an output line's windows cover.
func (p *pooling) lines(y int) (top, bottom int) {
	top = y*p.Stride - p.Padding
	return max(top, 0), min(top+p.Size, p.in.Height)
}

// run pairs the range [from, to) of a wide line with the input's pixels that one column of its
// windows meets, on some line.
func (p *pooling) run(line, column int) (from, to, input int) {
	shift := (column - p.Padding) * p.in.Channels
	to = max(0, min(p.wideLength(), p.in.line()-shift))
	from = min(max(0, -shift), to)
	if from == to {
		return 0, 0, 0
	}
	return from, to, line*p.in.line() + from + shift
}

// pick copies the wanted pixels of a wide line to line y of an output, and spread is the reverse.
func pick[T linalg.Float](p *pooling, out []T, y int, wide []T) {
	channels := p.in.Channels
	copyPixels(out[y*p.out.line():], channels, wide, p.Stride*channels, p.out.Width, channels)
}

func spread[T linalg.Float](p *pooling, wide, out []T, y int) {
	channels := p.in.Channels
	copyPixels(wide, p.Stride*channels, out[y*p.out.line():], channels, p.out.Width, channels)
}

// copyPixels copies pixels that lie a step apart.
func copyPixels[T linalg.Float](to []T, toStep int, from []T, fromStep, pixels, channels int) {
	const short = 16 // a copy of constant length is inlined
	for pixel := range pixels {
		target, source := to[pixel*toStep:][:channels], from[pixel*fromStep:][:channels]
		if channels == short {
			run := [short]T(source)
			*(*[short]T)(target) = run
		} else {
			copy(target, source)
		}
	}
}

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
