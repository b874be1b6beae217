package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// MaxPool is torch.nn.MaxPool2d. Of equal values, the first in the window takes the gradient.
func (g *Graph) MaxPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	return g.Add("", x, Step{
		Float32: maxPool[float32]{p}, Float64: maxPool[float64]{p},
		Out: p.out, Memo: p.out.Size(), Kinked: true, link: p.link(), absorbReLU: func() { p.rectifies = true },
	})
}

// AvgPool is torch.nn.AvgPool2d. The padding counts as zeros.
func (g *Graph) AvgPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	return g.Add("", x, Step{Float32: avgPool[float32]{p}, Float64: avgPool[float64]{p}, Out: p.out, link: p.link()})
}

// pooling works tap by tap. A tap is one place within the window, and what it meets is an image of the output's shape.
type pooling struct {
	Window
	in, out   Shape
	rectifies bool
}

func (g *Graph) pooling(x Value, w Window) *pooling {
	if 2*w.Padding > w.Size {
		g.Refuse(x, "its padding, %d, is more than half its size, %d", w.Padding, w.Size)
	}
	out, _ := g.slide(x, w, x.Channels)
	return &pooling{Window: w, in: x.Shape, out: out}
}

func (p *pooling) taps() int      { return p.Size * p.Size }
func (p *pooling) overlaps() bool { return p.Stride < p.Size }

// covers reports whether each pixel of the input lies in exactly one window.
func (p *pooling) covers() bool {
	return p.Stride == p.Size && p.Padding == 0 && p.in.Height%p.Size == 0 && p.in.Width%p.Size == 0
}

func (p *pooling) link() link {
	if p.overlaps() {
		return keepsChain
	}
	return contracts
}

// eachLine visits the runs of output pixels whose tap lies within the input, with both their offsets.
func (p *pooling) eachLine(tap int, visit func(out, in, pixels int)) {
	down, right := tap/p.Size-p.Padding, tap%p.Size-p.Padding
	first := max(0, (p.Stride-1-right)/p.Stride)
	pixels := min(p.out.Width, (p.in.Width-1-right+p.Stride)/p.Stride) - first
	for y := 0; y < p.out.Height && pixels > 0; y++ {
		if from := y*p.Stride + down; from >= 0 && from < p.in.Height {
			visit(y*p.out.line()+first*p.in.Channels, from*p.in.line()+(first*p.Stride+right)*p.in.Channels, pixels)
		}
	}
}

// readTap writes what a tap meets in x, which is outside in the padding.
func readTap[T linalg.Float](p *pooling, tap int, met, x []T, outside T) {
	if p.Padding > 0 {
		met[0] = outside
		repeat(met, 1)
	}
	channels := p.in.Channels
	p.eachLine(tap, func(out, in, pixels int) {
		copyPixels(met[out:], channels, x[in:], p.Stride*channels, pixels, channels)
	})
}

// addTap is the transpose of readTap: it adds met to dx, which starts as zeros.
func addTap[T linalg.Float](p *pooling, tap int, met, dx, spare []T) {
	if p.overlaps() {
		readTap(p, tap, spare, dx, 0)
		linalg.Add(spare, spare, met)
		met = spare
	}
	channels := p.in.Channels
	p.eachLine(tap, func(out, in, pixels int) {
		copyPixels(dx[in:], p.Stride*channels, met[out:], channels, pixels, channels)
	})
}

// copyPixels copies pixels that lie a step apart. Copies of constant length are inlined, which matters when they are short.
func copyPixels[T linalg.Float](to []T, toStep int, from []T, fromStep, pixels, channels int) {
	for pixel := range pixels {
		target, source := to[pixel*toStep:][:channels], from[pixel*fromStep:][:channels]
		switch {
		case channels == 16:
			run := [16]T(source)
			*(*[16]T)(target) = run
		default:
			copy(target, source)
		}
	}
}

// maxPool's memo is the tap that won, or −1 where an absorbed ReLU gives zero.
type maxPool[T linalg.Float] struct{ *pooling }

func (l maxPool[T]) Forward(c *Call[T]) {
	best, winner, met := c.Y.Data, c.Memo.Data, c.Scratch.Vector(l.out.Size())
	lowest := T(math.Inf(-1))
	best[0], winner[0] = lowest, -1
	if l.rectifies {
		best[0] = 0
	}
	repeat(best, 1)
	repeat(winner, 1)
	for tap := range l.taps() {
		readTap(l.pooling, tap, met, c.X.Data, lowest)
		linalg.KeepLargest(best, winner, met, T(tap))
	}
}

func (l maxPool[T]) Backward(c *Call[T]) {
	met, spare := c.Scratch.Vector(l.out.Size()), c.Scratch.Vector(l.out.Size())
	if !l.covers() {
		clear(c.DX.Data)
	}
	for tap := range l.taps() {
		linalg.WhereEqual(met, c.DY.Data, c.Memo.Data, T(tap))
		addTap(l.pooling, tap, met, c.DX.Data, spare)
	}
}

type avgPool[T linalg.Float] struct{ *pooling }

func (l avgPool[T]) Forward(c *Call[T]) {
	y, column, met := c.Y.Data, c.Scratch.Vector(l.out.Size()), c.Scratch.Vector(l.out.Size())
	clear(y)
	for right := range l.Size {
		readTap(l.pooling, right, column, c.X.Data, 0)
		for tap := right + l.Size; tap < l.taps(); tap += l.Size {
			readTap(l.pooling, tap, met, c.X.Data, 0)
			linalg.Add(column, column, met)
		}
		linalg.Add(y, y, column)
	}
	linalg.Scale(y, y, 1/T(l.taps()))
}

func (l avgPool[T]) Backward(c *Call[T]) {
	share, spare := c.Scratch.Vector(l.out.Size()), c.Scratch.Vector(l.out.Size())
	linalg.Scale(share, c.DY.Data, 1/T(l.taps()))
	if !l.covers() {
		clear(c.DX.Data)
	}
	for tap := range l.taps() {
		addTap(l.pooling, tap, share, c.DX.Data, spare)
	}
}
