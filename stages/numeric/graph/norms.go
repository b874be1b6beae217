package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

func (v *view[T]) SquaredGradientNorm(par linalg.Parallel, state []T) float64 {
	if !v.HasKernels() { // The batch's gradient is then not the mean of the rows' own.
		return v.Norms(par, state, true).OfMean
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	gradient := scratch.Vector(len(state))
	v.Gradient(par, state, 1, gradient)
	return linalg.Dot(gradient, gradient)
}

// normShards is the most shards that Norms cuts the rows into, each with its own sum of gradients.
// It is fixed, so that threads never change a result, and 2, 3, 4 or 6 threads divide it evenly.
const normShards = 12

// Norms never holds more of a row's gradient than one layer's.
// Where batch norm keeps no running statistics, each row is normalized by itself.
func (v *view[T]) Norms(par linalg.Parallel, state []T, withMean bool) nn.Norms {
	p := v.prepare(par, v.differentiating, state)
	defer p.release()
	var scratch linalg.Scratch[T]
	defer scratch.Release()

	n := v.examples.Len()
	shards := min(groupCount(n), normShards)
	pieceRows := v.pieceRows()
	if !v.HasKernels() {
		shards = min(n, normShards)
		pieceRows = 1
	}
	sums := make([][]T, shards)
	if withMean {
		for shard := range sums {
			sums[shard] = scratch.Vector(v.trainable)
		}
	}
	unusedFit := nn.NewFit(n)
	norms := nn.Norms{Rows: make([]float64, n)}
	par.For(shards, func(shard int) {
		clear(sums[shard])
		pass := p.newPass(nil, sums[shard])
		first, end := nn.EvenPart(shard, shards, n)
		nn.EvenPieces(nil, end-first, pieceRows, func(from, to int) {
			pass.observer = squaredNorms[T](norms.Rows[first+from:])
			pass.run(v.examples.Slice(first+from, first+to), unusedFit.From(first+from))
		})
	})
	if withMean && n > 0 {
		total := sums[0]
		for _, sum := range sums[1:] {
			linalg.Add(total, total, sum)
		}
		norms.OfMean = linalg.Dot(total, total) / float64(n*n)
	}
	return norms
}

// squaredNorms is an observer that adds up the squared norm of each row's gradient.
type squaredNorms[T linalg.Float] []float64

func (s squaredNorms[T]) Gradient(_ *node, row int, gradient []T) {
	s[row] += linalg.Dot(gradient, gradient)
}

// Factors uses ‖dy ⊗ [x, bias]‖² = ‖dy‖²·(‖x‖² + bias).
func (s squaredNorms[T]) Factors(_ *node, x, dy linalg.Matrix[T], bias T) {
	for i := range x.Rows {
		s[i] += linalg.Dot(dy.Row(i), dy.Row(i)) * (linalg.Dot(x.Row(i), x.Row(i)) + float64(bias))
	}
}
