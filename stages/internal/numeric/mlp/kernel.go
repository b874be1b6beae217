package mlp

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An example's gradient in a layer is the outer product of its delta and its input. So the tangent kernel is a sum of
// nn.Terms, one for each layer, and no example's gradient is ever formed.

// terms returns a term for each layer. The first layer's scale is already in its inputs.
func (v *view[T]) terms(p pass[T]) []nn.Term[T] {
	shift := T(v.BiasTerm())
	terms := []nn.Term[T]{{Delta: v.trim(p.deltas[0], 0), Input: v.inputs(), Scale: 1, Shift: shift}}
	for layer := 1; layer < v.Depth(); layer++ {
		terms = append(terms, nn.Term[T]{
			Delta: v.trim(p.deltas[layer], layer),
			Input: v.trim(p.outputs[layer-1], layer-1),
			Scale: T(v.Scale(layer) * v.Scale(layer)),
			Shift: shift,
		})
	}
	return terms
}

// Tangent implements nn.FactoredView.
func (v *view[T]) Tangent(par linalg.Parallel, state []T, scratch *linalg.Scratch[T]) []nn.Term[T] {
	terms := v.terms(v.propagate(par, state, scratch))
	last := len(terms) - 1
	if last > 0 && terms[last].Delta.Cols == 1 {
		terms[last] = v.formLastLayer(scratch, terms[last])
	}
	return terms
}

// formLastLayer turns the term of a single output into the examples' gradients themselves.
// Those are no longer than its inputs, and save a product.
func (v *view[T]) formLastLayer(scratch *linalg.Scratch[T], term nn.Term[T]) nn.Term[T] {
	width := term.Input.Cols
	scale := T(v.Scale(v.Depth() - 1))
	gradients := scratch.Matrix(term.Input.Rows, width+v.biases())
	for i := range gradients.Rows {
		row := gradients.Row(i)
		delta := term.Delta.Row(i)[0]
		linalg.Scale(row[:width], term.Input.Row(i), delta*scale)
		if v.Bias {
			row[width] = delta
		}
	}
	return nn.Term[T]{Delta: gradients}
}

// Norms sums the diagonals of the terms.
func (v *view[T]) Norms(par linalg.Parallel, state []T, withMean bool) nn.Norms {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := v.propagate(par, state, &scratch)
	norms := nn.Norms{Rows: make([]float64, v.examples.Len())}
	if withMean {
		norms.OfMean = v.squaredNormOfMean(par, p, &scratch)
	}
	for layer, term := range v.terms(p) {
		inputSquares := v.inputSquares()
		if layer > 0 {
			inputSquares = rowSquares(term.Input)
		}
		for i, deltaSquare := range rowSquares(term.Delta) {
			norms.Rows[i] += deltaSquare * (float64(term.Scale)*inputSquares[i] + float64(term.Shift))
		}
	}
	return norms
}

// rowSquares returns each row's squared norm.
func rowSquares[T linalg.Float](m linalg.Matrix[T]) []float64 {
	squares := make([]float64, m.Rows)
	for i := range squares {
		squares[i] = linalg.Dot(m.Row(i), m.Row(i))
	}
	return squares
}
