package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// GlobalPool is torch.nn.AdaptiveAvgPool2d(1): an image of one pixel, which holds each channel's mean.
func (g *Graph) GlobalPool(x Value) Value {
	g.slide(x, Window{Size: 1, Stride: 1}, x.Channels) // which refuses a flat input
	return g.Add("", x, Step{
		Float32: globalPool[float32]{x.Shape}, Float64: globalPool[float64]{x.Shape},
		Out: Image(x.Channels, 1, 1), link: contracts,
	})
}

type globalPool[T linalg.Float] struct{ in Shape }

func (l globalPool[T]) Forward(c *Call[T]) {
	clear(c.Y.Data)
	addPixels(c.Scratch, l.in, c.Y.Data, c.X.Data)
	linalg.Scale(c.Y.Data, c.Y.Data, 1/T(l.in.pixels()))
}

func (l globalPool[T]) Backward(c *Call[T]) {
	linalg.Scale(c.DX.Data[:l.in.Channels], c.DY.Data, 1/T(l.in.pixels()))
	repeat(c.DX.Data, l.in.Channels)
}
