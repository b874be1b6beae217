package mlp

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// halves gives each half of the features to a thread, for a batch too small to share out by examples.
// Each thread then converts only its own inputs, and its half of the weights stays in its cache from step to step.
type halves[T linalg.Float] struct {
	byWeights[T]
	cuts  [3]int
	parts [2]firstLayer[T]
}

// suitsHalves asks for one band of examples, with enough work to repay the hand-overs.
func (n *network[T]) suitsHalves(examples int) bool {
	const leastFeatures, leastWork = 256, 1 << 21
	return examples <= bandRows && n.Widths[0] >= leastFeatures && examples*n.Widths[0]*n.Widths[1] >= leastWork
}

func newHalves[T linalg.Float](par linalg.Parallel, x features[T], build func(features[T]) firstLayer[T]) *halves[T] {
	h := &halves[T]{cuts: [3]int{0, x.right / 32 * 16, x.right}}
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
