package mlp

import (
	"math"

	"gonum.org/v1/gonum/floats"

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
	gram     linalg.Matrix[T] // X·Xᵀ/length
	places   map[int]int      // in X, of rows of the inputs
}

// Along also takes a repeated example once, with a weight: a resample has many.
func (n *network[T]) Along(par linalg.Parallel, examples data.Examples) (nn.Objective[T], nn.Coordinates[T]) {
	distinct, copies := examples.Distinct()
	training := n.On(par, distinct).(*view[T])
	if distinct.Len() < examples.Len() {
		training.weights = floats.ScaleTo(copies, float64(distinct.Len())/float64(examples.Len()), copies)
	}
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
	s.gram, s.places = linalg.New[T](x.Rows, x.Rows), map[int]int{}
	linalg.Syrk(par, 1/length, x, 0, s.gram)
	linalg.Mirror(par, s.gram)
	for place, row := range distinct.Rows {
		s.places[row] = place
	}
	return s.through(training, s.gram), s
}

func (s *span[T]) Start() []T { return s.origin }

func (s *span[T]) Weights(par linalg.Parallel, state []T) []T {
	plain := append(state[:s.shared():s.shared()], s.start[s.shared():]...)
	linalg.Gemm(par, 1/s.length, s.training.inputs().T(), s.matrix(state, 0), 1, s.matrix(plain, 0))
	return s.network.Weights(par, plain)
}

// See computes the products with X only for rows that are not in it. A resample shares many with its sample.
func (s *span[T]) See(par linalg.Parallel, other nn.View[T]) nn.View[T] {
	v := other.(*view[T])
	cross := linalg.New[T](v.examples.Len(), s.training.examples.Len())
	var strangers []int
	for i, row := range v.examples.Rows {
		if place, ok := s.places[row]; ok && v.examples.Inputs == s.training.examples.Inputs {
			copy(cross.Row(i), s.gram.Row(place))
		} else {
			strangers = append(strangers, i)
		}
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	x, products := scratch.Matrix(len(strangers), s.Widths[0]), scratch.Matrix(len(strangers), cross.Cols)
	for at, i := range strangers {
		copy(x.Row(at), v.inputs().Row(i))
	}
	linalg.Gemm(par, 1/s.length, x, s.training.inputs().T(), 0, products)
	for at, i := range strangers {
		copy(cross.Row(i), products.Row(at))
	}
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
