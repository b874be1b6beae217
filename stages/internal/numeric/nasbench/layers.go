package nasbench

import (
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// zeros is a value that depends on no weights.
func zeros(g *graph.Graph, s graph.Shape) graph.Value {
	return g.Add("", g.Input(), graph.Op{
		Float32: zero[float32]{},
		Float64: zero[float64]{},
		Out:     s,
		Form:    graph.Linear,
	})
}

type zero[T linalg.Float] struct{}

func (zero[T]) Forward(c *graph.Call[T])  { clear(c.Y.Data) }
func (zero[T]) Backward(c *graph.Call[T]) { clear(c.DX.Data) }

// average3 is the mean of each pixel's 3 × 3 neighbours within a square image, so padding does not count.
func average3(g *graph.Graph, x graph.Value) graph.Value {
	return g.Add("", x, graph.Op{
		Float32:  average[float32]{x.Shape},
		Float64:  average[float64]{x.Shape},
		Out:      x.Shape,
		Form:     graph.Linear,
		AddsBase: true,
		Pools:    true,
	})
}

// average takes a mean down the columns and then one along the lines. Each divides by 2 at an edge, and by 3 elsewhere.
type average[T linalg.Float] struct{ graph.Shape }

// share is one over the number of neighbours that a line or a column has, itself included.
func (l average[T]) share(at int) T { return 1 / T(min(at+1, l.Height-1)-max(at-1, 0)+1) }

// lines returns a line of ones, and one with each pixel's share.
func (l average[T]) lines(scratch *linalg.Scratch[T]) (ones, shares []T) {
	length := l.Width * l.Channels
	ones = scratch.Zeros(length)
	linalg.Shift(ones, ones, 1)
	shares = scratch.Vector(length)
	linalg.Scale(shares, ones, l.share(1))
	firstPixel, lastPixel := shares[:l.Channels], shares[length-l.Channels:]
	linalg.Scale(firstPixel, ones, l.share(0))
	copy(lastPixel, firstPixel)
	return ones, shares
}

// Forward weighs each sum by the share of the pixel that it goes to.
func (l average[T]) Forward(c *graph.Call[T]) {
	ones, shares := l.lines(c.Scratch)
	l.sum(c, c.Y.Data, c.X.Data, ones, shares, func(to, _ int) T { return l.share(to) })
}

// Backward is the transpose, so it weighs each term by the share of the pixel that it comes from.
func (l average[T]) Backward(c *graph.Call[T]) {
	ones, shares := l.lines(c.Scratch)
	l.sum(c, c.DX.Data, c.DY.Data, shares, ones, func(_, from int) T { return l.share(from) })
}

// sum adds each line's neighbours by their weights, and multiplies by the line before.
// It then adds each pixel's neighbours, multiplies by the line after, and adds any Base.
func (l average[T]) sum(c *graph.Call[T], y, x, before, after []T, weight func(to, from int) T) {
	length, pixel := len(before), l.Channels
	padded := c.Scratch.Zeros(pixel + length + pixel)
	base := c.Scratch.Zeros(length)
	for to := range l.Height {
		// A neighbour beyond the edge keeps a weight of zero, so any line can stand in for it.
		var weights [3]T
		lines := [3][]T{x, x, x}
		for i := range lines {
			from := to + i - 1
			if from >= 0 && from < l.Height {
				weights[i] = weight(to, from)
				lines[i] = x[from*length:]
			}
		}
		linalg.Mix3(padded[pixel:][:length], lines[0], lines[1], lines[2], before, weights[0], weights[1], weights[2])
		if c.Base.Rows > 0 {
			base = c.Base.Data[to*length:]
		}
		linalg.Sum3(y[to*length:][:length], padded, padded[pixel:], padded[2*pixel:], after, base)
	}
}
