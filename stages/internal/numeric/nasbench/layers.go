package nasbench

import (
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// zeros is a value that depends on no weights.
func zeros(g *graph.Graph, s graph.Shape) graph.Value {
	return g.Add("", g.Input(), graph.Op{
		Float32: zero[float32]{}, Float64: zero[float64]{}, Out: s, Form: graph.Linear,
	})
}

type zero[T linalg.Float] struct{}

func (zero[T]) Forward(c *graph.Call[T])  { clear(c.Y.Data) }
func (zero[T]) Backward(c *graph.Call[T]) { clear(c.DX.Data) }

// average3 is the mean of each pixel's 3 × 3 neighbours within a square image, so padding does not count.
func average3(g *graph.Graph, x graph.Value) graph.Value {
	return g.Add("", x, graph.Op{
		Float32: average[float32]{x.Shape}, Float64: average[float64]{x.Shape},
		Out: x.Shape, Form: graph.Linear, AddsBase: true, Pools: true,
	})
}

// average takes a mean down the columns and then one along the lines. Each divides by 2 at an edge, and by 3 elsewhere.
type average[T linalg.Float] struct{ graph.Shape }

func (l average[T]) share(at int) T { return 1 / T(min(at+1, l.Height-1)-max(at-1, 0)+1) }

// lines returns a line of ones, and one with each pixel's share.
func (l average[T]) lines(scratch *linalg.Scratch[T]) (ones, shares []T) {
	length := l.Width * l.Channels
	ones, shares = scratch.Zeros(length), scratch.Vector(length)
	linalg.Shift(ones, ones, 1)
	linalg.Scale(shares, ones, l.share(1))
	linalg.Scale(shares[:l.Channels], ones, l.share(0))
	copy(shares[length-l.Channels:], shares[:l.Channels])
	return ones, shares
}

func (l average[T]) Forward(c *graph.Call[T]) {
	ones, shares := l.lines(c.Scratch)
	l.sum(c, c.Y.Data, c.X.Data, ones, shares, func(to, _ int) T { return l.share(to) })
}

func (l average[T]) Backward(c *graph.Call[T]) {
	ones, shares := l.lines(c.Scratch)
	l.sum(c, c.DX.Data, c.DY.Data, shares, ones, func(_, from int) T { return l.share(from) })
}

// sum adds each line's neighbours by their weights, and multiplies by before.
// It then adds each pixel's neighbours, and multiplies by after.
func (l average[T]) sum(call *graph.Call[T], y, x, before, after []T, weight func(to, from int) T) {
	length, c := len(before), l.Channels
	padded, base := call.Scratch.Zeros(length+2*c), call.Scratch.Zeros(length)
	for to := range l.Height {
		weights, lines := [3]T{}, [3][]T{x, x, x}
		for i := range 3 {
			if from := to + i - 1; from >= 0 && from < l.Height {
				weights[i], lines[i] = weight(to, from), x[from*length:]
			}
		}
		linalg.Mix3(padded[c:c+length], lines[0], lines[1], lines[2], before, weights[0], weights[1], weights[2])
		if call.Base.Rows > 0 {
			base = call.Base.Data[to*length:]
		}
		linalg.Sum3(y[to*length:][:length], padded, padded[c:], padded[2*c:], after, base)
	}
}

// classifier is a dense layer that takes each output as one dot product, and so rounds alike on every processor.
func classifier(g *graph.Graph, name string, x graph.Value, outputs int) graph.Value {
	weight := graph.Constant("weight", []int{outputs, x.Channels}, 0) // Draw replaces these zeros.
	bias := graph.Constant("bias", []int{outputs}, 0)
	return g.Add(name, x, graph.Op{
		Float32:        linear[float32]{},
		Float64:        linear[float64]{},
		Out:            graph.Flat(outputs),
		Weights:        []graph.Array{weight, bias},
		BackwardReadsX: true,
	})
}

type linear[T linalg.Float] struct{}

func (linear[T]) Forward(c *graph.Call[T]) {
	w, partial := linalg.Shape(c.Weights, c.Y.Cols, c.X.Cols), c.Scratch.Vector(4*lanes)
	for i := range c.X.Rows {
		for k, bias := range c.Weights[len(w.Data):] {
			c.Y.Row(i)[k] = dot(partial, w.Row(k), c.X.Row(i)) + bias
		}
	}
}

func (linear[T]) Backward(c *graph.Call[T]) {
	w, dweights := linalg.Shape(c.Weights, c.DY.Cols, c.X.Cols), c.DWeights()
	linalg.Gemm(nil, 1, c.DY, w, 0, c.DX)
	linalg.Gemm(nil, 1, c.DY.T(), c.X, 1, linalg.Shape(dweights, w.Rows, w.Cols))
	dbias := dweights[len(w.Data):]
	for i := range c.DY.Rows {
		linalg.Add(dbias, dbias, c.DY.Row(i))
	}
}

func (linear[T]) Tangent(c *graph.Call[T]) {
	w, tw := linalg.Shape(c.Weights, c.TY.Cols, c.X.Cols), linalg.Shape(c.TWeights, c.TY.Cols, c.X.Cols)
	for i := range c.TY.Rows {
		copy(c.TY.Row(i), c.TWeights[len(w.Data):])
	}
	linalg.Gemm(nil, 1, c.X, tw.T(), 1, c.TY)
	linalg.Gemm(nil, 1, c.TX, w.T(), 1, c.TY)
}

func (linear[T]) Curve(c *graph.Call[T]) {
	linalg.Gemm(nil, 1, c.DY, linalg.Shape(c.TWeights, c.DY.Cols, c.X.Cols), 0, c.DX)
	linalg.Gemm(nil, 1, c.DY.T(), c.TX, 1, linalg.Shape(c.DWeights(), c.DY.Cols, c.X.Cols))
}

const lanes = 8

// dot adds in one order on every processor, which linalg.Dot does not. It works in four vectors of partial sums.
func dot[T linalg.Float](partial, x, y []T) T {
	addRuns := func(length int) {
		for ; len(x) >= length; x, y = x[length:], y[length:] {
			linalg.MulAdd(partial[:length], x, y, 0)
		}
	}
	clear(partial)
	addRuns(4 * lanes)
	addRuns(lanes)
	for at := lanes; at < len(partial); at += lanes {
		linalg.Add(partial[:lanes], partial, partial[at:])
	}
	linalg.Add(partial[:lanes/2], partial, partial[lanes/2:])
	partial[0] = (partial[0] + partial[1]) + (partial[2] + partial[3])
	addRuns(1)
	return partial[0]
}
