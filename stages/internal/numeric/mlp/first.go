package mlp

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A firstLayer is one way to compute the first layer, which on wide inputs is most of the work.
type firstLayer[T linalg.Float] interface {
	// Prepare does the work that is the same for all the examples, once for a state. First is the layer's matrix.
	Prepare(par linalg.Parallel, first linalg.Matrix[T], scratch *linalg.Scratch[T]) (prepared linalg.Matrix[T])
	// Forward writes the pre-activations of the band of examples from top on, without the bias.
	Forward(par linalg.Parallel, prepared linalg.Matrix[T], top int, h linalg.Matrix[T])
	// Backward writes scale times the gradient for first, summed over the examples.
	Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T])
}

// chooseFirstLayer returns the quickest way for the view's examples and the network's own states.
// The layer's scale is folded into the features.
func (v *view[T]) chooseFirstLayer(par linalg.Parallel) firstLayer[T] {
	sparse := v.suitsSparse(v.examples)
	build := func(x features[T]) firstLayer[T] {
		if sparse {
			return newSparseLayer(par, x)
		}
		return denseInputs[T]{x: x, whole: v.inputs}
	}
	all := features[T]{examples: v.examples, scale: v.Scale(0), right: v.Widths[0]}
	if v.suitsHalves(v.examples.Len()) {
		return newHalves(par, all, build)
	}
	return build(all)
}

// unprepared gives Prepare to the ways that multiply by the weights as they are.
type unprepared[T linalg.Float] struct{}

func (unprepared[T]) Prepare(_ linalg.Parallel, first linalg.Matrix[T], _ *linalg.Scratch[T]) linalg.Matrix[T] {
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
	wholeRows := scratch.Matrix(bottom-top, f.examples.Inputs.Width)
	return data.ReadBlock(f.examples, f.scale, top, f.left, f.right, wholeRows)
}

// denseInputs is the plain way: one product with the features.
type denseInputs[T linalg.Float] struct {
	unprepared[T]
	x     features[T]
	whole func() linalg.Matrix[T] // all the examples' features
}

// mostConverted is the most rows of plain pixels that are converted anew at each use. While the result stays in the
// cache, that is quicker than fetching them from a matrix in memory.
const mostConverted = 2 * bandRows

// band returns the features of examples [top, bottom).
func (d denseInputs[T]) band(scratch *linalg.Scratch[T], top, bottom int) linalg.Matrix[T] {
	if !d.x.examples.PlainPixels() || bottom-top > mostConverted {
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
