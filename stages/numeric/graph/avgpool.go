package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// AvgPool is torch.nn.AvgPool2d. The padding counts as zeros.
func (g *Graph) AvgPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	return g.Add("", x, Op{
		Float32: avgPool[float32]{p},
		Float64: avgPool[float64]{p},
		Out:     p.out,
		Form:    Linear,
		Pools:   true,
		role:    p.role(),
	})
}

// avgPool sums down the windows first, and then across.
type avgPool[T linalg.Float] struct{ *pooling }

func (l avgPool[T]) Forward(c *Call[T]) {
	down := c.Scratch.Vector(l.in.line())
	for y := range l.out.Height {
		top, bottom := l.lines(y)
		clear(down)
		for line := top; line < bottom; line++ {
			linalg.Add(down, down, lineOf(l.in, c.X.Data, line))
		}
		means := lineOf(l.out, c.Y.Data, y)
		clear(means)
		for column := range l.Size {
			t := l.tap(column)
			linalg.AxpyRows(t.rows, t.cols, outputs(t, means), inputs(t, down), 1/T(l.Size*l.Size))
		}
	}
}

func (l avgPool[T]) Backward(c *Call[T]) {
	across := c.Scratch.Vector(l.in.line())
	eachLineBack(l.pooling, c.DX.Data, func(y, top, bottom int) {
		dy := lineOf(l.out, c.DY.Data, y)
		clear(across)
		for column := range l.Size {
			t := l.tap(column)
			linalg.AxpyRows(t.rows, t.cols, inputs(t, across), outputs(t, dy), 1/T(l.Size*l.Size))
		}
		for line := top; line < bottom; line++ {
			dx := lineOf(l.in, c.DX.Data, line)
			linalg.Add(dx, dx, across)
		}
	})
}
