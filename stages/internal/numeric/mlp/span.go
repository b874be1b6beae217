package mlp

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// span holds the first layer as Wᵀ = W₀ᵀ + XᵀC/length, for training rows X, since every gradient lies in their span.
// C's gradient needs no product, and a flow can track the one that is left.
// length is a typical row's, so that C has the scale of the weights.
type span[T linalg.Float] struct {
	*network[T]
	x      linalg.Matrix[T]
	length T
	origin []T
	// With no more rows than features, X·Xᵀ/length is the cheaper to multiply by, and is kept.
	gram   linalg.Matrix[T]
	source *data.Inputs
	places map[int]int // in gram, of the source's rows
}

// suitsSpan allows more rows than features where those are many enough for tracking to pay.
func suitsSpan(rows, features int) bool {
	return rows <= features || features >= 1024 && rows <= 8*features
}

// The span of so few rows is cheaper even than a sparse product.
const fewRows = 200

// Specialize implements nn.Specializer. It also takes a repeated example once, with a weight: a resample has many.
func (n *network[T]) Specialize(
	par linalg.Parallel, examples data.Examples, tolerance float64,
) (nn.Network[T], nn.Objective[T]) {
	distinct, copies := examples.Distinct()
	training := n.On(par, distinct).(*view[T])
	if distinct.Len() < examples.Len() {
		training.weights = floats.ScaleTo(copies, float64(distinct.Len())/float64(examples.Len()), copies)
	}
	if n.suitsSparse(distinct) && distinct.Len() > fewRows || !suitsSpan(distinct.Len(), n.Widths[0]) {
		return n, training
	}
	x := training.inputs()
	length := T(math.Sqrt(linalg.Dot(x.Data, x.Data) / float64(x.Rows)))
	if length == 0 {
		return n, training
	}
	shortcut.Take(shortcut.RowSpan)
	s := &span[T]{network: n, x: x, length: length, source: distinct.Inputs}
	s.origin = make([]T, n.shared()+x.Rows*n.padded[1])
	copy(s.origin, n.start[:n.shared()])
	if x.Rows > x.Cols {
		return s, track(par, s.through(training, x, true), tolerance)
	}
	s.gram, s.places = linalg.New[T](x.Rows, x.Rows), map[int]int{}
	linalg.Syrk(par, 1/length, x, 0, s.gram)
	linalg.Mirror(par, s.gram)
	for place, row := range distinct.Rows {
		s.places[row] = place
	}
	return s, track(par, s.through(training, s.gram, false), tolerance)
}

func (s *span[T]) Start() []T     { return s.origin }
func (s *span[T]) Trainable() int { return len(s.origin) }

func (s *span[T]) Weights(par linalg.Parallel, state []T) []T {
	plain := append(state[:s.shared():s.shared()], s.start[s.shared():]...)
	linalg.Gemm(par, 1/s.length, s.x.T(), s.matrix(state, 0), 1, s.matrix(plain, 0))
	return s.network.Weights(par, plain)
}

func (s *span[T]) On(par linalg.Parallel, examples data.Examples) nn.View[T] {
	v := s.sharedView(par, examples)
	if s.gram.Rows == 0 && v.examples.Len() > bandRows {
		return s.through(v, v.inputs(), true)
	}
	return s.through(v, s.cross(par, v), false)
}

// sharedView keeps the plain views that spans rest on, since each member of a family looks at the same few.
func (n *network[T]) sharedView(par linalg.Parallel, examples data.Examples) *view[T] {
	type identity struct {
		rows    *int
		targets *float64
		count   int
	}
	build := sync.OnceValue(func() *view[T] { return n.On(par, examples).(*view[T]) })
	once, _ := n.views.LoadOrStore(identity{&examples.Rows[0], &examples.Targets[0], examples.Len()}, build)
	return once.(func() *view[T])()
}

// cross multiplies a view's rows by Xᵀ/length, unless they are in X too. A resample shares many with its sample.
func (s *span[T]) cross(par linalg.Parallel, v *view[T]) linalg.Matrix[T] {
	cross := linalg.New[T](v.examples.Len(), s.x.Rows)
	var strangers []int
	for i, row := range v.examples.Rows {
		if place, ok := s.places[row]; ok && v.examples.Inputs == s.source {
			copy(cross.Row(i), s.gram.Row(place))
		} else {
			strangers = append(strangers, i)
		}
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	x, products := scratch.Matrix(len(strangers), s.x.Cols), scratch.Matrix(len(strangers), s.x.Rows)
	for at, i := range strangers {
		copy(x.Row(at), v.inputs().Row(i))
	}
	linalg.Gemm(par, 1/s.length, x, s.x.T(), 0, products)
	for at, i := range strangers {
		copy(cross.Row(i), products.Row(at))
	}
	return cross
}

func (s *span[T]) through(v *view[T], left linalg.Matrix[T], factored bool) *view[T] {
	seen := *v
	seen.first = spanInputs[T]{s, v.initial(), left, factored}
	return &seen
}

// spanInputs adds left·C to the initial pre-activations or, if it is factored, left·XᵀC/length.
type spanInputs[T linalg.Float] struct {
	span          *span[T]
	initial, left linalg.Matrix[T]
	factored      bool
}

func (s spanInputs[T]) Prepare(
	par linalg.Parallel, first linalg.Matrix[T], scratch *linalg.Scratch[T],
) linalg.Matrix[T] {
	if !s.factored {
		return first
	}
	change := scratch.Matrix(s.span.x.Cols, first.Cols)
	linalg.Gemm(par, 1/s.span.length, s.span.x.T(), first, 0, change)
	return change
}

func (s spanInputs[T]) Forward(par linalg.Parallel, prepared linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	h.CopyFrom(s.initial.Band(top, top+h.Rows))
	linalg.Gemm(par, 1, s.left.Band(top, top+h.Rows), prepared, 1, h)
}

// Backward holds for the training rows alone.
func (s spanInputs[T]) Backward(_ linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	linalg.Scale(gradient.Data, delta.Data, scale*s.span.length)
}
