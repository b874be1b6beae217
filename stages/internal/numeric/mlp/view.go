package mlp

import (
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A view is a network on some examples. It implements nn.FactoredView and nn.CurvedView.
type view[T linalg.Float] struct {
	*network[T]
	examples data.Examples
	// exampleWeights is nil, unless the view is an objective in which one example stands for its repeats.
	exampleWeights []float64
	// first computes the first layer from the states in use, which may be a span's.
	// plain computes it from the network's own, and is the same outside a span.
	first, plain firstLayer[T]

	// These are computed at their first use.
	inputs       func() linalg.Matrix[T] // the features, times the first layer's scale
	inputSquares func() []float64        // the squared norm of each row of those
	initial      func() linalg.Matrix[T] // the first layer's pre-activations at the start, without the bias
}

func (n *network[T]) On(par linalg.Parallel, examples data.Examples) nn.View[T] {
	v := &view[T]{network: n, examples: examples}
	v.inputs = sync.OnceValue(func() linalg.Matrix[T] { return data.Matrix[T](par, examples, n.Scale(0)) })
	v.inputSquares = sync.OnceValue(func() []float64 { return rowSquares(v.inputs()) })
	v.plain = v.chooseFirstLayer(par)
	v.first = v.plain
	v.initial = sync.OnceValue(func() linalg.Matrix[T] {
		h := linalg.New[T](examples.Len(), n.padded[1])
		par.Bands(h.Rows, bandRows, func(top, bottom int) {
			v.plain.Forward(nil, n.matrix(n.start, 0), top, h.Band(top, bottom))
		})
		return h
	})
	return v
}

func (v *view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	fit := nn.NewFit(v.examples.Len())
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		v.forward(inner, state, first, top, v.newPass(&scratch, bottom-top), fit)
	})
	return fit
}

func (v *view[T]) Outputs(par linalg.Parallel, state []T) linalg.Matrix[T] {
	outputs := linalg.New[T](v.examples.Len(), v.Widths[v.Depth()])
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		f := v.predict(inner, state, first, top, v.newPass(&scratch, bottom-top))
		outputs.Band(top, bottom).CopyFrom(f)
	})
	return outputs
}

func (v *view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return stat.Mean(v.Evaluate(par, state).Losses, v.exampleWeights)
}

func (v *view[T]) Gradient(par linalg.Parallel, state []T, scale T, gradient []T) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := v.propagate(par, state, &scratch)
	v.meanGradient(par, v.first, p, scale, gradient)
}

func (v *view[T]) SquaredGradientNorm(par linalg.Parallel, state []T) float64 {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := v.propagate(par, state, &scratch)
	return v.squaredNormOfMean(par, p, &scratch)
}

// squaredNormOfMean takes the gradient in the network's own weights, since a span's coordinates have other lengths.
func (v *view[T]) squaredNormOfMean(par linalg.Parallel, p pass[T], scratch *linalg.Scratch[T]) float64 {
	mean := scratch.Vector(len(v.start))
	v.meanGradient(par, v.plain, p, 1, mean)
	return linalg.Dot(mean, mean)
}
