package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// MaxPool is torch.nn.MaxPool2d. Of equal values, the first in the window takes the gradient.
func (g *Graph) MaxPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	op := Op{
		Float32:    maxPool[float32]{p},
		Float64:    maxPool[float64]{p},
		Out:        p.out,
		Memo:       p.out.Size(),
		Kinked:     true,
		Form:       PiecewiseLinear,
		Pools:      true,
		role:       p.role(),
		absorbReLU: func() { p.floor = 0 },
	}
	if w == (Window{Size: 2, Stride: 2}) {
		op.Float32 = maxPool2[float32]{maxPool[float32]{p}}
		op.Float64 = maxPool2[float64]{maxPool[float64]{p}}
	}
	return g.Add("", x, op)
}

// maxPool's memo is each window's argmax: the place of its maximum, or −1 where none is above the floor.
type maxPool[T linalg.Float] struct{ *pooling }

// eachPlace visits the places in the windows of output line y, with the line of an input image that each lies in.
func (l maxPool[T]) eachPlace(y int, image []T, visit func(t tap, line []T, place T)) {
	top, bottom := l.lines(y)
	for line := top; line < bottom; line++ {
		for column := range l.Size {
			visit(l.tap(column), lineOf(l.in, image, line), T((line-top)*l.Size+column))
		}
	}
}

func (l maxPool[T]) Forward(c *Call[T]) {
	c.Y.Data[0] = T(l.floor)
	c.Memo.Data[0] = -1
	repeat(c.Y.Data, 1)
	repeat(c.Memo.Data, 1)
	for y := range l.out.Height {
		largest, argmax := lineOf(l.out, c.Y.Data, y), lineOf(l.out, c.Memo.Data, y)
		l.eachPlace(y, c.X.Data, func(t tap, x []T, place T) {
			linalg.KeepLargest(t.rows, t.cols, outputs(t, largest), outputs(t, argmax), inputs(t, x), place)
		})
	}
}

func (l maxPool[T]) Backward(c *Call[T]) {
	eachLineBack(l.pooling, c.DX.Data, func(y, _, _ int) {
		dy, argmax := lineOf(l.out, c.DY.Data, y), lineOf(l.out, c.Memo.Data, y)
		l.eachPlace(y, c.DX.Data, func(t tap, dx []T, place T) {
			linalg.AddWhereEqual(t.rows, t.cols, inputs(t, dx), outputs(t, dy), outputs(t, argmax), place)
		})
	})
}

// Tangent takes TX at each window's argmax.
func (l maxPool[T]) Tangent(c *Call[T]) {
	clear(c.TY.Data)
	for y := range l.out.Height {
		ty, argmax := lineOf(l.out, c.TY.Data, y), lineOf(l.out, c.Memo.Data, y)
		l.eachPlace(y, c.TX.Data, func(t tap, tx []T, place T) {
			linalg.AddWhereEqual(t.rows, t.cols, outputs(t, ty), inputs(t, tx), outputs(t, argmax), place)
		})
	}
}

// maxPool2 is the usual pool, of 2 × 2 with a stride of 2, in one loop each way.
type maxPool2[T linalg.Float] struct{ maxPool[T] }

func (l maxPool2[T]) Forward(c *Call[T]) {
	left, right := l.tap(0), l.tap(1)
	for y := range l.out.Height {
		largest, argmax := lineOf(l.out, c.Y.Data, y), lineOf(l.out, c.Memo.Data, y)
		upper, lower := lineOf(l.in, c.X.Data, 2*y), lineOf(l.in, c.X.Data, 2*y+1)
		linalg.LargestOfFour(left.rows, left.cols, outputs(left, largest), outputs(left, argmax),
			inputs(left, upper), inputs(right, upper), inputs(left, lower), inputs(right, lower), T(l.floor))
	}
}

// Backward also clears the last pixel of an odd line, and an odd last line, which no window covers.
func (l maxPool2[T]) Backward(c *Call[T]) {
	left, right := l.tap(0), l.tap(1)
	covered := 2 * l.out.line()
	for y := range l.out.Height {
		dy, argmax := lineOf(l.out, c.DY.Data, y), lineOf(l.out, c.Memo.Data, y)
		upper, lower := lineOf(l.in, c.DX.Data, 2*y), lineOf(l.in, c.DX.Data, 2*y+1)
		linalg.RouteToFour(left.rows, left.cols,
			inputs(left, upper), inputs(right, upper), inputs(left, lower), inputs(right, lower),
			outputs(left, dy), outputs(left, argmax))
		clear(upper[covered:])
		clear(lower[covered:])
	}
	clear(c.DX.Data[2*l.out.Height*l.in.line():])
}
