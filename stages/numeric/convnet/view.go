package convnet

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

// scoringBatch is the most images that Evaluate normalizes together. The network keeps no running statistics.
const scoringBatch = 256

func (v view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	p, n := v.prepare(state), v.examples.Len()
	defer p.memory.Release()
	fit, forward, batches := nn.NewFit(n), p.newPass(par, nil), (n+scoringBatch-1)/scoringBatch
	for batch := range batches {
		from, to := batch*n/batches, (batch+1)*n/batches
		forward.run(v.examples.Slice(from, to), fit.From(from))
	}
	return fit
}

func (v view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return stat.Mean(v.Evaluate(par, state).Losses, nil)
}

func (v view[T]) SquaredGradientNorm(par linalg.Parallel, state []T) float64 {
	return v.Norms(par, state, true).OfMean
}

func (v view[T]) Gradient(par linalg.Parallel, state []T, scale T, gradient []T) {
	p := v.prepare(state)
	defer p.memory.Release()
	clear(gradient)
	p.newPass(par, gradient).run(v.examples, nn.NewFit(v.examples.Len()))
	linalg.Scale(gradient, gradient, scale/T(v.examples.Len()))
}

// probeShares is how many parts Norms cuts the images into, each with its own sum of gradients.
const probeShares = 12

// Norms normalizes each image by itself. It never holds more of an image's gradient than one op's.
func (v view[T]) Norms(par linalg.Parallel, state []T, _ bool) nn.Norms {
	p, n := v.prepare(state), v.examples.Len()
	defer p.memory.Release()
	shares := min(n, probeShares)
	fit, sums, squares := nn.NewFit(n), p.memory.Matrix(shares, len(state)), make([]float64, n)
	par.For(shares, func(share int) {
		clear(sums.Row(share))
		single := p.newPass(nil, sums.Row(share))
		for image := share * n / shares; image < (share+1)*n/shares; image++ {
			single.run(v.examples.Slice(image, image+1), fit.From(image))
			squares[image], single.squares = single.squares, 0
		}
	})
	sum := addRows(sums)
	return nn.Norms{OfMean: linalg.Dot(sum, sum) / float64(n*n), Rows: squares}
}
