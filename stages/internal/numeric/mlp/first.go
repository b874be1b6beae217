package mlp

import (
	"sync"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A firstLayer is one way to compute the first layer, which on wide inputs is most of the work.
type firstLayer[T linalg.Float] interface {
	// Prepare does what all the examples share, once for a state.
	Prepare(par linalg.Parallel, first linalg.Matrix[T], scratch *linalg.Scratch[T]) (prepared linalg.Matrix[T])
	// Forward writes the pre-activations of the band of examples from top on, without the bias.
	Forward(par linalg.Parallel, prepared linalg.Matrix[T], top int, h linalg.Matrix[T])
	// Backward writes scale times the gradient for first, summed over the examples.
	Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T])
}

// On folds the first layer's scale into the inputs.
func (n *network[T]) On(par linalg.Parallel, examples data.Examples) nn.View[T] {
	v := &view[T]{network: n, examples: examples}
	v.inputs = sync.OnceValue(func() linalg.Matrix[T] { return data.Matrix[T](par, examples, n.Scale(0)) })
	v.inputSquares = sync.OnceValue(func() []float64 { return rowSquares(v.inputs()) })
	sparse := n.suitsSparse(examples)
	build := func(x features[T]) firstLayer[T] {
		if sparse {
			return newSparseInputs(par, x)
		}
		return denseInputs[T]{x: x, whole: v.inputs}
	}
	all := features[T]{examples: examples, scale: n.Scale(0), right: n.Widths[0]}
	if n.suitsHalves(examples.Len()) {
		v.plain = newHalves(par, all, build)
	} else {
		v.plain = build(all)
	}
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

// byWeights is for the ways that multiply by the weights themselves.
type byWeights[T linalg.Float] struct{}

func (byWeights[T]) Prepare(_ linalg.Parallel, first linalg.Matrix[T], _ *linalg.Scratch[T]) linalg.Matrix[T] {
	return first
}

// features is the examples' features [left, right), times scale.
type features[T linalg.Float] struct {
	examples    data.Examples
	scale       float64
	left, right int
}

// read converts examples [top, bottom).
func (f features[T]) read(scratch *linalg.Scratch[T], top, bottom int) linalg.Matrix[T] {
	return data.ReadBlock(f.examples, f.scale, top, f.left, f.right, scratch.Matrix(bottom-top, f.examples.Inputs.Width))
}

type denseInputs[T linalg.Float] struct {
	byWeights[T]
	x     features[T]
	whole func() linalg.Matrix[T]
}

// band converts a few rows of plain pixels anew, which is quicker than fetching them from a matrix in memory.
func (d denseInputs[T]) band(scratch *linalg.Scratch[T], top, bottom int) linalg.Matrix[T] {
	if !d.x.examples.PlainPixels() || bottom-top > 2*bandRows {
		return d.whole().Block(top, bottom, d.x.left, d.x.right)
	}
	return d.x.read(scratch, top, bottom)
}

func (d denseInputs[T]) Forward(par linalg.Parallel, first linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	linalg.Gemm(par, 1, d.band(&scratch, top, top+h.Rows), first, 0, h)
}

func (d denseInputs[T]) Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	linalg.Gemm(par, scale, d.band(&scratch, 0, delta.Rows).T(), delta, 0, gradient)
}
