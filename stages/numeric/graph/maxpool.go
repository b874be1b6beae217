package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// MaxPool is torch.nn.MaxPool2d. Of equal values, the first in the window takes the gradient.
func (g *Graph) MaxPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	op := Op{
		Float32: maxPool[float32]{p}, Float64: maxPool[float64]{p},
		Out: p.out, Memo: p.out.Size(), Kinked: true, Form: PiecewiseLinear,
		link: p.link(), absorbReLU: func() { p.floor = 0 },
	}
	if w == (Window{Size: 2, Stride: 2}) {
		op.Float32, op.Float64 = maxPool2[float32]{p}, maxPool2[float64]{p}
		op.Memo = p.out.Height*p.wideLength() + 2*x.Channels
	}
	return g.Add("", x, op)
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

// Tangent takes each window's winner.
func (l maxPool[T]) Tangent(c *Call[T]) {
	wide, winner := c.Scratch.Vector(l.wideLength()), c.Scratch.Zeros(l.wideLength())
	for y := range l.out.Height {
		spread(l.pooling, winner, c.Memo.Data, y)
		l.takeWinners(c, y, wide, winner)
	}
}

// takeWinners writes line y of TY, given a wide line of winners and another to work in.
func (l maxPool[T]) takeWinners(c *Call[T], y int, wide, winner []T) {
	clear(wide)
	top, bottom := l.lines(y)
	for line := top; line < bottom; line++ {
		for column := range l.Size {
			from, to, input := l.run(line, column)
			linalg.AddWhereEqual(wide[from:to], c.TX.Data[input:], winner[from:], l.place(line, top, column))
		}
	}
	pick(l.pooling, c.TY.Data, y, wide)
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

// Backward lets an even pixel take from the window that starts at it, and an odd one from the window just before.
// Where no window starts, dy is zero.
func (l maxPool2[T]) Backward(c *Call[T]) {
	channels, line, covered := l.in.Channels, l.in.line(), 2*l.out.line()
	dy, odd := c.Scratch.Zeros(covered+channels), c.Scratch.Zeros(covered)
	linalg.Shift(odd[channels:2*channels], odd, 1)
	repeat(odd, 2*channels)
	for y := range l.out.Height {
		spread(l.pooling, dy[channels:], c.DY.Data, y)
		winner := c.Memo.Data[y*l.wideLength():]
		upper, lower := c.DX.Data[2*y*line:][:line], c.DX.Data[(2*y+1)*line:][:line]
		linalg.RouteTwo(upper[:covered], lower, dy[channels:], winner[channels:], dy, winner, odd)
		clear(upper[covered:])
		clear(lower[covered:])
	}
	clear(c.DX.Data[2*l.out.Height*line:])
}

func (l maxPool2[T]) Tangent(c *Call[T]) {
	wide := c.Scratch.Vector(l.wideLength())
	for y := range l.out.Height {
		maxPool[T](l).takeWinners(c, y, wide, c.Memo.Data[l.in.Channels+y*len(wide):])
	}
}
