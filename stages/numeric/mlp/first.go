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
	// Forward writes the pre-activations of h.Rows examples from top on, without the bias.
	Forward(par linalg.Parallel, prepared linalg.Matrix[T], top int, h linalg.Matrix[T])
	// Backward writes scale times the gradient for first, summed over the examples.
	Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T])
}

// On folds the first layer's scale into the inputs.
func (n *network[T]) On(par linalg.Parallel, examples data.Examples) nn.View[T] {
	v := &view[T]{network: n, examples: examples}
	v.inputs = sync.OnceValue(func() linalg.Matrix[T] { return data.Matrix[T](par, examples, n.Scale(0)) })
	v.inputSquares = sync.OnceValue(func() []float64 { return rowSquares(v.inputs()) })
	if rows := n.compress(par, examples); rows != nil {
		v.plain = sparseInputs[T]{rows: rows, columns: sync.OnceValue(rows.Transpose)}
	} else {
		v.plain = denseInputs[T]{x: v.inputs()}
	}
	v.first = v.plain
	v.initial = sync.OnceValue(func() linalg.Matrix[T] {
		h := linalg.New[T](examples.Len(), n.padded[1])
		v.plain.Forward(par, n.matrix(n.start, 0), 0, h)
		return h
	})
	return v
}

// byWeights is for the ways that multiply by the weights themselves.
type byWeights[T linalg.Float] struct{}

func (byWeights[T]) Prepare(_ linalg.Parallel, first linalg.Matrix[T], _ *linalg.Scratch[T]) linalg.Matrix[T] {
	return first
}

type denseInputs[T linalg.Float] struct {
	byWeights[T]
	x linalg.Matrix[T]
}

func (d denseInputs[T]) Forward(par linalg.Parallel, first linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	linalg.Gemm(par, 1, d.x.Band(top, top+h.Rows), first, 0, h)
}

func (d denseInputs[T]) Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	linalg.Gemm(par, scale, d.x.T(), delta, 0, gradient)
}
