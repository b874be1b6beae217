package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// GlobalPool is torch.nn.AdaptiveAvgPool2d(1): an image of one pixel, which holds each channel's mean.
func (g *Graph) GlobalPool(x Value) Value {
	g.requireImage(x)
	return g.Add("", x, Op{
		Float32: globalPool[float32]{x.Shape},
		Float64: globalPool[float64]{x.Shape},
		Out:     Image(x.Channels, 1, 1),
		Form:    Linear,
		Pools:   true,
		role:    contractive,
	})
}

type globalPool[T linalg.Float] struct{ in Shape }

func (l globalPool[T]) Forward(c *Call[T]) {
	sums := make([]float64, l.in.Channels)
	addPixels(c.Scratch, l.in, sums, c.X.Data)
	for channel, sum := range sums {
		c.Y.Data[channel] = T(sum / float64(l.in.pixels()))
	}
}

func (l globalPool[T]) Backward(c *Call[T]) {
	for channel, dy := range c.DY.Data {
		c.DX.Data[channel] = T(float64(dy) / float64(l.in.pixels()))
	}
	repeat(c.DX.Data, l.in.Channels)
}
