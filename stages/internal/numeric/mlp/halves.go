package mlp

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// halves gives each half of the features to a thread, for a batch too small to divide by examples.
// Each thread then converts only its own inputs, and its half of the weights stays in its cache from step to step.
type halves[T linalg.Float] struct {
	unprepared[T]
	cuts  [3]int // Half i has features [cuts[i], cuts[i+1]).
	parts [2]firstLayer[T]
}

// A smaller product than this does not repay handing half of it to another thread.
const (
	halvesFeatures     = 256
	halvesMultiplyAdds = 1 << 21
)

// suitsHalves asks for one band of examples, and enough work.
func (n *network[T]) suitsHalves(examples int) bool {
	features, units := n.Widths[0], n.Widths[1]
	return examples <= bandRows && features >= halvesFeatures && examples*features*units >= halvesMultiplyAdds
}

func newHalves[T linalg.Float](par linalg.Parallel, x features[T], build func(features[T]) firstLayer[T]) *halves[T] {
	const vector = 16 // The second half starts at a whole vector, on every processor.
	middle := x.right / 2 / vector * vector
	h := &halves[T]{cuts: [3]int{0, middle, x.right}}
	par.For(2, func(i int) {
		part := x
		part.left, part.right = h.cuts[i], h.cuts[i+1]
		h.parts[i] = build(part)
	})
	return h
}

func (s *halves[T]) Forward(par linalg.Parallel, first linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	sums := [2]linalg.Matrix[T]{h, scratch.Matrix(h.Rows, h.Cols)}
	par.For(2, func(i int) { s.parts[i].Forward(par, first.Band(s.cuts[i], s.cuts[i+1]), top, sums[i]) })
	linalg.Add(h.Data, h.Data, sums[1].Data)
}

func (s *halves[T]) Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	par.For(2, func(i int) { s.parts[i].Backward(par, scale, delta, gradient.Band(s.cuts[i], s.cuts[i+1])) })
}
