package graph

import (
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

type view[T linalg.Float] struct {
	*network[T]
	examples data.Examples
}

// sharing says how scores use threads. They take a piece of the rows each or, where batch norm needs large pieces,
// work on one together.
func (n *network[T]) sharing(par linalg.Parallel) (across, within linalg.Parallel, pieceRows int) {
	if !n.HasKernels() {
		return nil, par, nn.ScoringBatch
	}
	return par, nil, n.pieceRows()
}

// score hands visit each piece of the rows, with a pass that only goes forwards.
func (v *view[T]) score(par linalg.Parallel, state []T, visit func(p *pass[T], from, to int)) {
	p := v.prepare(par, v.scoring, state)
	defer p.release()
	across, within, most := v.sharing(par)
	nn.EvenPieces(across, v.examples.Len(), most, func(from, to int) { visit(p.newPass(within, nil), from, to) })
}

func (v *view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	fit := nn.NewFit(v.examples.Len())
	v.score(par, state, func(p *pass[T], from, to int) { p.run(v.examples.Slice(from, to), fit.From(from)) })
	return fit
}

func (v *view[T]) Outputs(par linalg.Parallel, state []T) linalg.Matrix[T] {
	outputs := linalg.New[T](v.examples.Len(), v.output().Out.Size())
	v.score(par, state, func(p *pass[T], from, to int) {
		p.outputs = outputs.Band(from, to)
		p.run(v.examples.Slice(from, to), nn.Fit{})
	})
	return outputs
}

func (v *view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return stat.Mean(v.Evaluate(par, state).Losses, nil)
}

func (v *view[T]) Gradient(par linalg.Parallel, state []T, scale T, gradient []T) {
	most := v.gradientRows()
	if !v.HasKernels() {
		most = v.examples.Len()
	}
	clear(gradient)
	v.meanGradient(par, v.differentiating, most, state, scale, gradient)
}

// meanGradient runs a program on pieces of at most so many rows. The trainable part of gradient must start as zeros.
func (v *view[T]) meanGradient(par linalg.Parallel, program *program, most int, state []T, scale T, gradient []T) {
	p := v.prepare(par, program, state)
	defer p.release()
	n := v.examples.Len()
	fit, summing := nn.NewFit(min(n, most)), p.newPass(par, gradient)
	for from := 0; from < n; from += most {
		summing.run(v.examples.Slice(from, from+most), fit)
	}
	linalg.Scale(gradient[:v.trainable], gradient, scale/T(n))
}

func (v *view[T]) SquaredGradientNorm(par linalg.Parallel, state []T) float64 {
	if !v.HasKernels() {
		return v.Norms(par, state, true).OfMean
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	gradient := scratch.Vector(len(state))
	v.Gradient(par, state, 1, gradient)
	return linalg.Dot(gradient, gradient)
}

// normShares is how many parts Norms cuts the rows into, each with its own sum of gradients.
const normShares = 12

// Norms never holds more of a row's gradient than one layer's.
// Where batch norm keeps no running statistics, each row is normalized by itself.
func (v *view[T]) Norms(par linalg.Parallel, state []T, withMean bool) nn.Norms {
	p := v.prepare(par, v.differentiating, state)
	defer p.release()
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	n, most := v.examples.Len(), v.pieceRows()
	shares := min((n+groupRows-1)/groupRows, normShares)
	if !v.HasKernels() {
		shares, most = min(n, normShares), 1
	}
	sums := make([][]T, shares)
	for i := 0; withMean && i < shares; i++ {
		sums[i] = scratch.Vector(v.trainable)
	}
	fit, norms := nn.NewFit(n), nn.Norms{Rows: make([]float64, n)}
	par.For(shares, func(share int) {
		clear(sums[share])
		first, end := share*n/shares, (share+1)*n/shares
		watched := p.newPass(nil, sums[share])
		nn.EvenPieces(nil, end-first, most, func(from, to int) {
			watched.watcher = squaredNorms[T](norms.Rows[first+from:])
			watched.run(v.examples.Slice(first+from, first+to), fit.From(first+from))
		})
	})
	if withMean && n > 0 {
		for _, sum := range sums[1:] {
			linalg.Add(sums[0], sums[0], sum)
		}
		norms.OfMean = linalg.Dot(sums[0], sums[0]) / float64(n*n)
	}
	return norms
}

// squaredNorms is a watcher that adds up each row's squared gradient.
type squaredNorms[T linalg.Float] []float64

func (s squaredNorms[T]) Gradient(_ *node, row int, gradient []T) {
	s[row] += linalg.Dot(gradient, gradient)
}

func (s squaredNorms[T]) Factors(_ *node, x, dy linalg.Matrix[T], bias T) {
	for i := range x.Rows {
		s[i] += linalg.Dot(dy.Row(i), dy.Row(i)) * (linalg.Dot(x.Row(i), x.Row(i)) + float64(bias))
	}
}

// A stepView is the view of a network whose batch norm keeps running statistics.
type stepView[T linalg.Float] struct{ kernelView[T] }

func (v stepView[T]) StepGradient(par linalg.Parallel, state []T, _, _ int, next []T) {
	clear(next[:v.trainable])
	copy(next[v.trainable:], state[v.trainable:])
	v.meanGradient(par, v.training, v.examples.Len(), state, 1, next)
}
