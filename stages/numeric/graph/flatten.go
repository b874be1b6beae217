package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// Flatten lists an image plane by plane, as PyTorch does. It leaves a flat value as it is.
func (g *Graph) Flatten(x Value) Value {
	if x.Flat {
		return x
	}
	return g.Add("", x, Op{
		Float32: flatten[float32]{x.Shape},
		Float64: flatten[float64]{x.Shape},
		Out:     Flat(x.Size()),
		Form:    Linear,
		role:    contractive,
	})
}

// flatten turns an image of pixels × channels into one of channels × pixels.
type flatten[T linalg.Float] struct{ in Shape }

func (l flatten[T]) Forward(c *Call[T]) { transpose(c.Y.Data, c.X.Data, l.in.pixels(), l.in.Channels) }

func (l flatten[T]) Backward(c *Call[T]) {
	transpose(c.DX.Data, c.DY.Data, l.in.Channels, l.in.pixels())
}

// transpose writes the transpose of from, which is rows × cols.
func transpose[T linalg.Float](to, from []T, rows, cols int) {
	if rows == 1 || cols == 1 {
		copy(to, from)
		return
	}
	linalg.Shape(to, cols, rows).CopyFrom(linalg.Shape(from, rows, cols).T())
}
