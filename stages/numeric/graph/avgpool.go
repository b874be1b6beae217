package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// AvgPool is torch.nn.AvgPool2d. The padding counts as zeros.
func (g *Graph) AvgPool(x Value, w Window) Value {
	p := g.pooling(x, w)
	return g.Add("", x, Op{
		Float32: avgPool[float32]{p}, Float64: avgPool[float64]{p}, Out: p.out, Form: Linear, link: p.link(),
	})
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
