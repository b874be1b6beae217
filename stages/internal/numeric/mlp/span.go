package mlp

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A span holds the first layer as Wᵀ = W₀ᵀ + XᵀC/length for training rows X, since every gradient lies in the span of
// those rows. Its state has C in the place of Wᵀ. C's gradient needs no product, and a flow can track the product that
// the way forwards needs.
type span[T linalg.Float] struct {
	*network[T]
	x      linalg.Matrix[T]
	length T   // of a typical row, so that C has the scale of the weights
	origin []T // the initial state, in which C is zero

	// gram is X·Xᵀ/length. It is kept only with no more rows than features, when it is the cheaper to multiply by.
	gram   linalg.Matrix[T]
	source *data.Inputs
	places map[int]int // in gram, of the source's rows
}

const (
	// With more rows than features, a span makes a product dearer. Tracking repays that only on inputs as wide as
	// wideInputs, with at most mostRowsPerFeature rows for each feature.
	wideInputs, mostRowsPerFeature = 1024, 8
	// The span of at most fewRows rows is cheaper even than a sparse product.
	fewRows = 200
)

// suitsSpan reports whether a span is quicker than a dense product.
func suitsSpan(rows, features int) bool {
	return rows <= features || (features >= wideInputs && rows <= mostRowsPerFeature*features)
}

// Specialize implements nn.Specializer. It also takes a repeated example once, with a weight: a resample has many.
func (n *network[T]) Specialize(
	par linalg.Parallel, examples data.Examples, tolerance float64,
) (nn.Network[T], nn.Objective[T]) {
	distinct, copies := examples.Distinct()
	training := n.On(par, distinct).(*view[T])
	if distinct.Len() < examples.Len() {
		floats.Scale(float64(distinct.Len())/float64(examples.Len()), copies) // Their mean is now 1.
		training.exampleWeights = copies
	}
	sparseIsQuicker := n.suitsSparse(distinct) && distinct.Len() > fewRows
	if sparseIsQuicker || !suitsSpan(distinct.Len(), n.Widths[0]) {
		return n, training
	}
	x := training.inputs()
	length := T(math.Sqrt(linalg.Dot(x.Data, x.Data) / float64(x.Rows)))
	if length == 0 {
		return n, training
	}

	shortcut.Take(shortcut.RowSpan)
	s := &span[T]{network: n, x: x, length: length, source: distinct.Inputs}
	s.origin = make([]T, n.firstMatrix()+x.Rows*n.padded[1])
	copy(s.origin, n.start[:n.firstMatrix()])
	if x.Rows > x.Cols {
		return s, track(par, s.byFactors(training), tolerance)
	}
	s.keepGram(par, distinct.Rows)
	return s, track(par, s.byCross(training, s.gram), tolerance)
}

// keepGram is told which of the source's rows X holds.
func (s *span[T]) keepGram(par linalg.Parallel, rows []int) {
	s.gram = linalg.New[T](len(rows), len(rows))
	linalg.Syrk(par, 1/s.length, s.x, 0, s.gram)
	linalg.Mirror(par, s.gram)
	s.places = make(map[int]int, len(rows))
	for place, row := range rows {
		s.places[row] = place
	}
}

func (s *span[T]) Start() []T     { return s.origin }
func (s *span[T]) Trainable() int { return len(s.origin) }

func (s *span[T]) Weights(par linalg.Parallel, state []T) []T {
	plain := slices.Concat(state[:s.firstMatrix()], s.start[s.firstMatrix():])
	linalg.Gemm(par, 1/s.length, s.x.T(), s.matrix(state, 0), 1, s.matrix(plain, 0))
	return s.network.Weights(par, plain)
}

func (s *span[T]) On(par linalg.Parallel, examples data.Examples) nn.View[T] {
	v := s.cachedView(par, examples)
	if s.gram.Rows == 0 && v.examples.Len() > bandRows {
		return s.byFactors(v)
	}
	return s.byCross(v, s.cross(par, v))
}

// cachedView keeps the plain views that spans rest on, since the runs on every resample look at the same few.
// Examples are the same if they lie in the same memory.
func (n *network[T]) cachedView(par linalg.Parallel, examples data.Examples) *view[T] {
	type identity struct {
		rows    *int
		targets *float64
		count   int
	}
	build := sync.OnceValue(func() *view[T] { return n.On(par, examples).(*view[T]) })
	once, _ := n.views.LoadOrStore(identity{&examples.Rows[0], &examples.Targets[0], examples.Len()}, build)
	return once.(func() *view[T])()
}

// cross multiplies a view's rows by Xᵀ/length. It copies from gram for those that are in X too,
// as most of a resample's are in its sample.
func (s *span[T]) cross(par linalg.Parallel, v *view[T]) linalg.Matrix[T] {
	cross := linalg.New[T](v.examples.Len(), s.x.Rows)
	var others []int
	for i, row := range v.examples.Rows {
		place, inGram := s.places[row]
		if inGram && v.examples.Inputs == s.source {
			copy(cross.Row(i), s.gram.Row(place))
		} else {
			others = append(others, i)
		}
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	x := scratch.Matrix(len(others), s.x.Cols)
	products := scratch.Matrix(len(others), s.x.Rows)
	for at, i := range others {
		copy(x.Row(at), v.inputs().Row(i))
	}
	linalg.Gemm(par, 1/s.length, x, s.x.T(), 0, products)
	for at, i := range others {
		copy(cross.Row(i), products.Row(at))
	}
	return cross
}

// byCross returns a view for the span's states that multiplies C by cross: the view's rows times Xᵀ/length.
func (s *span[T]) byCross(plain *view[T], cross linalg.Matrix[T]) *view[T] {
	v := *plain
	v.first = spanInputs[T]{span: s, initial: plain.initial(), left: cross}
	return &v
}

// byFactors returns a view for the span's states that forms XᵀC/length, and multiplies its rows by that.
func (s *span[T]) byFactors(plain *view[T]) *view[T] {
	v := *plain
	v.first = spanInputs[T]{span: s, initial: plain.initial(), left: plain.inputs(), factored: true}
	return &v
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

// Backward is right for the training rows alone, whose gradient in C is their deltas times length.
func (s spanInputs[T]) Backward(_ linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	linalg.Scale(gradient.Data, delta.Data, scale*s.span.length)
}
