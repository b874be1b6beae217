package nasbench

import (
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// classifier is a dense layer that takes each output as one dot product, in a fixed order.
// Stored results depend on that order, which graph's Dense does not keep.
func classifier(g *graph.Graph, name string, x graph.Value, outputs int) graph.Value {
	weight := graph.Constant("weight", []int{outputs, x.Channels}, 0) // Draw replaces these zeros.
	bias := graph.Constant("bias", []int{outputs}, 0)
	return g.Add(name, x, graph.Op{
		Float32:        linear[float32]{x.Channels, outputs},
		Float64:        linear[float64]{x.Channels, outputs},
		Out:            graph.Flat(outputs),
		Weights:        []graph.Array{weight, bias},
		BackwardReadsX: true,
	})
}

// linear is Y = X·Wᵀ + b, with W held as out × in.
type linear[T linalg.Float] struct{ in, out int }

// split views the layer's weights, or anything of their layout.
func (l linear[T]) split(weights []T) (w linalg.Matrix[T], b []T) {
	return linalg.Shape(weights, l.out, l.in), weights[l.out*l.in:]
}

func (l linear[T]) Forward(c *graph.Call[T]) {
	w, b := l.split(c.Weights)
	partial := c.Scratch.Vector(vectors * lanes)
	for i := range c.X.Rows {
		for k, bias := range b {
			c.Y.Row(i)[k] = dot(partial, w.Row(k), c.X.Row(i)) + bias
		}
	}
}

func (l linear[T]) Backward(c *graph.Call[T]) {
	w, _ := l.split(c.Weights)
	dw, db := l.split(c.DWeights())
	linalg.Gemm(nil, 1, c.DY, w, 0, c.DX)
	linalg.Gemm(nil, 1, c.DY.T(), c.X, 1, dw)
	for i := range c.DY.Rows {
		linalg.Add(db, db, c.DY.Row(i))
	}
}

func (l linear[T]) Tangent(c *graph.Call[T]) {
	w, _ := l.split(c.Weights)
	tw, tb := l.split(c.TWeights)
	for i := range c.TY.Rows {
		copy(c.TY.Row(i), tb)
	}
	linalg.Gemm(nil, 1, c.X, tw.T(), 1, c.TY)
	linalg.Gemm(nil, 1, c.TX, w.T(), 1, c.TY)
}

func (l linear[T]) Curve(c *graph.Call[T]) {
	tw, _ := l.split(c.TWeights)
	dw, _ := l.split(c.DWeights())
	linalg.Gemm(nil, 1, c.DY, tw, 0, c.DX)
	linalg.Gemm(nil, 1, c.DY.T(), c.TX, 1, dw)
}

// dot keeps its partial sums in this many vectors of this many lanes, whatever the processor has.
const vectors, lanes = 4, 8

// dot adds in one order on every processor, which linalg.Dot does not. Partial is room for its partial sums.
func dot[T linalg.Float](partial, x, y []T) T {
	addRuns := func(length int) {
		for len(x) >= length {
			linalg.MulAdd(partial[:length], x, y, 0)
			x, y = x[length:], y[length:]
		}
	}
	clear(partial)
	addRuns(vectors * lanes)
	addRuns(lanes)
	// Fold the vectors into one, and that into its first lane, which then takes the last few products.
	for at := lanes; at < len(partial); at += lanes {
		linalg.Add(partial[:lanes], partial, partial[at:])
	}
	linalg.Add(partial[:lanes/2], partial, partial[lanes/2:])
	partial[0] = (partial[0] + partial[1]) + (partial[2] + partial[3])
	addRuns(1)
	return partial[0]
}
