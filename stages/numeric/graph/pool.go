package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// MaxPool is torch.nn.MaxPool2d. Of equal values, the first in the window takes the gradient.
func (g *Graph) MaxPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	step := Step{
		Float32: maxPool[float32]{p}, Float64: maxPool[float64]{p},
		Out: p.out, Memo: p.out.Size(), Kinked: true, link: p.link(), absorbReLU: func() { p.floor = 0 },
	}
	if w == (Window{Size: 2, Stride: 2}) {
		step.Float32, step.Float64 = maxPool2[float32]{p}, maxPool2[float64]{p}
		step.Memo = p.out.Height*p.wideLength() + 2*x.Channels
	}
	return g.Add("", x, step)
}

// AvgPool is torch.nn.AvgPool2d. The padding counts as zeros.
func (g *Graph) AvgPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	return g.Add("", x, Step{Float32: avgPool[float32]{p}, Float64: avgPool[float64]{p}, Out: p.out, link: p.link()})
}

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

// run pairs the range [from, to) of a wide line with the input's pixels that one column of its windows meets, on some line.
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

// maxPool's memo is the place in the window that won, or −1 where none is above the floor.
type maxPool[T linalg.Float] struct{ *pooling }

func (l maxPool[T]) place(line, top, column int) T { return T((line-top)*l.Size + column) }

func (l maxPool[T]) Forward(c *Call[T]) {
	length := l.wideLength()
	start, work := c.Scratch.Vector(2*length), c.Scratch.Vector(2*length)
	start[0], start[length] = T(l.floor), -1
	repeat(start[:length], 1)
	repeat(start[length:], 1)
	best, winner := work[:length], work[length:]
	for y := range l.out.Height {
		copy(work, start)
		top, bottom := l.lines(y)
		for line := top; line < bottom; line++ {
			for column := range l.Size {
				from, to, input := l.run(line, column)
				linalg.KeepLargest(best[from:to], winner[from:], c.X.Data[input:], l.place(line, top, column))
			}
		}
		pick(l.pooling, c.Y.Data, y, best)
		pick(l.pooling, c.Memo.Data, y, winner)
	}
}

func (l maxPool[T]) Backward(c *Call[T]) {
	dy, winner := c.Scratch.Zeros(l.wideLength()), c.Scratch.Zeros(l.wideLength())
	eachLineBack(l.pooling, c.DX.Data, func(y, top, bottom int) {
		spread(l.pooling, dy, c.DY.Data, y)
		spread(l.pooling, winner, c.Memo.Data, y)
		for line := top; line < bottom; line++ {
			for column := range l.Size {
				from, to, input := l.run(line, column)
				linalg.AddWhereEqual(c.DX.Data[input:][:to-from], dy[from:], winner[from:], l.place(line, top, column))
			}
		}
	})
}

// maxPool2 is the usual pool, of 2 × 2 with a stride of 2, in one loop each way.
// Its memo is the wide lines of winners, between margins of one pixel.
type maxPool2[T linalg.Float] struct{ *pooling }

func (l maxPool2[T]) Forward(c *Call[T]) {
	best, channels := c.Scratch.Vector(l.wideLength()), l.in.Channels
	for y := range l.out.Height {
		upper, lower := c.X.Data[2*y*l.in.line():], c.X.Data[(2*y+1)*l.in.line():]
		winner := c.Memo.Data[channels+y*len(best):]
		linalg.LargestOfFour(best, winner, upper, upper[channels:], lower, lower[channels:], T(l.floor))
		pick(l.pooling, c.Y.Data, y, best)
	}
}

// Backward lets each pixel take from the window that starts at it, and from the one that starts just before.
// Where no window starts, dy is zero and the winner does not matter.
func (l maxPool2[T]) Backward(c *Call[T]) {
	channels, line := l.in.Channels, l.in.line()
	dy, covered := c.Scratch.Zeros(l.wideLength()+2*channels), 2*l.out.line()
	for y := range l.out.Height {
		spread(l.pooling, dy[channels:], c.DY.Data, y)
		winner := c.Memo.Data[y*l.wideLength():]
		for down := range 2 {
			dx := c.DX.Data[(2*y+down)*line:][:line]
			linalg.RouteTwo(dx[:covered], dy[channels:], winner[channels:], dy, winner, T(2*down))
			clear(dx[covered:])
		}
	}
	clear(c.DX.Data[2*l.out.Height*line:])
}

type avgPool[T linalg.Float] struct{ *pooling }

func (l avgPool[T]) Forward(c *Call[T]) {
	down, across := c.Scratch.Vector(l.in.line()), c.Scratch.Vector(l.wideLength())
	for y := range l.out.Height {
		top, bottom := l.lines(y)
		clear(down)
		for line := top; line < bottom; line++ {
			linalg.Add(down, down, c.X.Data[line*len(down):])
		}
		clear(across)
		for column := range l.Size {
			from, to, input := l.run(0, column)
			linalg.Axpy(across[from:to], down[input:], 1/T(l.Size*l.Size))
		}
		pick(l.pooling, c.Y.Data, y, across)
	}
}

func (l avgPool[T]) Backward(c *Call[T]) {
	dy, across := c.Scratch.Zeros(l.wideLength()), c.Scratch.Vector(l.in.line())
	eachLineBack(l.pooling, c.DX.Data, func(y, top, bottom int) {
		spread(l.pooling, dy, c.DY.Data, y)
		clear(across)
		for column := range l.Size {
			from, to, input := l.run(0, column)
			linalg.Axpy(across[input:][:to-from], dy[from:], 1/T(l.Size*l.Size))
		}
		for line := top; line < bottom; line++ {
			dx := c.DX.Data[line*len(across):][:len(across)]
			linalg.Add(dx, dx, across)
		}
	})
}
