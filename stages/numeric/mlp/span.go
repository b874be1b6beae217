package mlp

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// span holds the first layer as Wᵀ = W₀ᵀ + XᵀC/length, for training rows X. Every
// gradient lies in their span, and with fewer rows than features C is the smaller
// matrix. length is a typical row's, so that C has the scale of the weights.
type span[T linalg.Float] struct {
	*network[T]
	training *view[T]
	length   T
	origin   []T
}

// Along also takes a repeated example once, with a weight: a resample has many.
func (n *network[T]) Along(par linalg.Parallel, examples data.Examples) (nn.Objective[T], nn.Coordinates[T]) {
	distinct, weights := examples.Distinct()
	training := n.On(par, distinct).(*view[T])
	training.weights = weights
	dense, ok := training.plain.(denseInputs[T])
	if !ok || dense.x.Rows > dense.x.Cols {
		return training, n
	}
	x := dense.x
	length := T(math.Sqrt(linalg.Dot(x.Data, x.Data) / float64(x.Rows)))
	if length == 0 {
		return training, n
	}
	s := &span[T]{network: n, training: training, length: length, origin: make([]T, n.shared()+x.Rows*n.padded[1])}
	copy(s.origin, n.start[:n.shared()])
	gram := linalg.New[T](x.Rows, x.Rows)
	linalg.Syrk(par, 1/length, x, 0, gram)
	linalg.Mirror(par, gram)
	return s.through(training, gram), s
}

func (s *span[T]) Start() []T { return s.origin }

func (s *span[T]) Weights(par linalg.Parallel, state []T) []T {
	plain := append(state[:s.shared():s.shared()], s.start[s.shared():]...)
	linalg.Gemm(par, 1/s.length, s.training.inputs().T(), s.matrix(state, 0), 1, s.matrix(plain, 0))
	return s.network.Weights(par, plain)
}

func (s *span[T]) See(par linalg.Parallel, other nn.View[T]) nn.View[T] {
	v := other.(*view[T])
	cross := linalg.New[T](v.examples.Len(), s.training.examples.Len())
	linalg.Gemm(par, 1/s.length, v.inputs(), s.training.inputs().T(), 0, cross)
	return s.through(v, cross)
}

func (s *span[T]) through(v *view[T], cross linalg.Matrix[T]) nn.View[T] {
	seen := *v
	seen.entrance = spanInputs[T]{v.initial(), cross, s.length}
	return &seen
}

type spanInputs[T linalg.Float] struct {
	initial, cross linalg.Matrix[T]
	length         T
}

func (s spanInputs[T]) Forward(par linalg.Parallel, first linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	h.CopyFrom(s.initial.Band(top, top+h.Rows))
	linalg.Gemm(par, 1, s.cross.Band(top, top+h.Rows), first, 1, h)
}

// Backward holds for the training rows alone.
func (s spanInputs[T]) Backward(_ linalg.Parallel, scale T, signal, gradient linalg.Matrix[T]) {
	linalg.Scale(gradient.Data, signal.Data, scale*s.length)
}
