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

type avgPool[T linalg.Float] struct{ *pooling }

func (l avgPool[T]) Forward(c *Call[T]) {
	clear(c.Y.Data)
	for place := range l.places() {
		t := l.tap(place)
		linalg.AxpyRows(t.Extent, outputs(t, c.Y.Data), inputs(t, c.X.Data), 1/T(l.places()))
	}
}

func (l avgPool[T]) Backward(c *Call[T]) {
	clear(c.DX.Data)
	for place := range l.places() {
		t := l.tap(place)
		linalg.AxpyRows(t.Extent, inputs(t, c.DX.Data), outputs(t, c.DY.Data), 1/T(l.places()))
	}
}
