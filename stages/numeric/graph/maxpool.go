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
		op.skipsMemo = true
	}
	return g.Add("", x, op)
}

// maxPool's memo is each window's argmax: the place of its maximum, or −1 where none is above the floor.
type maxPool[T linalg.Float] struct{ *pooling }

func (l maxPool[T]) Forward(c *Call[T]) {
	fill(c.Y.Data, T(l.floor))
	fill(c.Memo.Data, -1)
	for place := range l.places() {
		t := l.tap(place)
		linalg.KeepLargest(t.Extent, outputs(t, c.Y.Data), outputs(t, c.Memo.Data), inputs(t, c.X.Data), T(place))
	}
}

func (l maxPool[T]) Backward(c *Call[T]) {
	clear(c.DX.Data)
	for place := range l.places() {
		t := l.tap(place)
		linalg.AddWhereEqual(t.Extent, inputs(t, c.DX.Data), outputs(t, c.DY.Data), outputs(t, c.Memo.Data), T(place))
	}
}

// Tangent takes TX at each window's argmax.
func (l maxPool[T]) Tangent(c *Call[T]) {
	clear(c.TY.Data)
	for place := range l.places() {
		t := l.tap(place)
		linalg.AddWhereEqual(t.Extent, outputs(t, c.TY.Data), inputs(t, c.TX.Data), outputs(t, c.Memo.Data), T(place))
	}
}

// maxPool2 is the usual pool, of 2 × 2 with a stride of 2, in one loop each way.
type maxPool2[T linalg.Float] struct{ maxPool[T] }

// corners returns the pixels of an input image at each of the four places, given the tap of the first.
func (l maxPool2[T]) corners(first tap, image []T) (a, b, c, d linalg.Strided[T]) {
	right, lower := l.in.Channels, image[l.in.line():]
	return inputs(first, image), inputs(first, image[right:]), inputs(first, lower), inputs(first, lower[right:])
}

func (l maxPool2[T]) Forward(call *Call[T]) {
	t := l.tap(0)
	a, b, c, d := l.corners(t, call.X.Data)
	if call.Memo.Rows == 0 {
		linalg.MaxOfFour(t.Extent, outputs(t, call.Y.Data), a, b, c, d, T(l.floor))
		return
	}
	linalg.LargestOfFour(t.Extent, outputs(t, call.Y.Data), outputs(t, call.Memo.Data), a, b, c, d, T(l.floor))
}

func (l maxPool2[T]) Backward(call *Call[T]) {
	if l.in.Height%2 == 1 || l.in.Width%2 == 1 { // No window covers the last line, or the last pixel of each.
		clear(call.DX.Data)
	}
	t := l.tap(0)
	a, b, c, d := l.corners(t, call.DX.Data)
	linalg.RouteToFour(t.Extent, a, b, c, d, outputs(t, call.DY.Data), outputs(t, call.Memo.Data))
}
