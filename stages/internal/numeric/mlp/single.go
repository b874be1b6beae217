package mlp

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A last layer with one output has a vector of weights. As a padded matrix, it would take eight times the arithmetic.
// So this file has its three products. They leave zeros in the padding, as the general ones do.

// isSingle reports whether a layer after the first is such a one.
func (n *network[T]) isSingle(layer int) bool { return layer == n.Depth()-1 && n.Widths[layer+1] == 1 }

// singleWeights returns s·w, with a zero for each unit of padding.
func (n *network[T]) singleWeights(scratch *linalg.Scratch[T], state []T) []T {
	last := n.Depth() - 1
	matrix := n.matrix(state, last)
	weights := scratch.Vector(matrix.Rows)
	for unit := range weights {
		weights[unit] = matrix.Data[unit*matrix.Stride]
	}
	linalg.Scale(weights, weights, T(n.Scale(last)))
	return weights
}

// multiplySingle sets f to s·a·w.
func (n *network[T]) multiplySingle(state []T, a, f linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	weights := n.singleWeights(&scratch, state)
	clear(f.Data)
	for i := range f.Rows {
		f.Data[i*f.Stride] = T(linalg.Dot(weights, a.Data[i*a.Stride:]))
	}
}

// carryBackSingle multiplies each row of slopes by its delta times s·w.
func (n *network[T]) carryBackSingle(state []T, delta, slopes linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	weights := n.singleWeights(&scratch, state)
	for i := range slopes.Rows {
		linalg.MulScaled(slopes.Row(i), weights, delta.Data[i*delta.Stride])
	}
}

// singleGradient sets the first column of gradient to scale·aᵀ·delta. Those rows that stand for padding get zeros.
func singleGradient[T linalg.Float](par linalg.Parallel, scale T, a, delta, gradient linalg.Matrix[T], units int) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	row := scratch.Matrix(1, a.Cols)
	linalg.Gemm(par, scale, delta.Block(0, delta.Rows, 0, 1).T(), a, 0, row)
	clear(gradient.Data)
	for unit, sum := range row.Data[:units] {
		gradient.Data[unit*gradient.Stride] = sum
	}
}
