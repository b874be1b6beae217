// Package lpk computes the loss path kernel K(z, z′) = ∫⟨∇ℓ(w_t, z), ∇ℓ(w_t, z′)⟩ dt
// of Chen et al. (2023), and the quantities that rest on it.
package lpk

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A pairing evaluates the tangent kernel between two small sets of examples.
type pairing[T linalg.Float] struct {
	left, right nn.KernelView[T]
	fixed       linalg.Matrix[T] // the fixed term's product of inputs
}

func pair[T linalg.Float](left, right nn.View[T]) *pairing[T] {
	return &pairing[T]{left: left.(nn.KernelView[T]), right: right.(nn.KernelView[T])}
}

// at returns the kernel in one state, a row for each left example.
func (p *pairing[T]) at(par linalg.Parallel, state []T) linalg.Matrix[float64] {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	left := p.left.Tangent(par, state, &scratch)
	right := left
	if p.right != p.left {
		right = p.right.Tangent(par, state, &scratch)
	}
	rows, cols := left[0].Delta.Rows, right[0].Delta.Rows
	sum, deltas, varying := linalg.Shape(scratch.Zeros(rows*cols), rows, cols), scratch.Matrix(rows, cols), scratch.Matrix(rows, cols)
	for i, term := range left {
		if term.Input.Rows == 0 {
			linalg.Gemm(par, 1, term.Delta, right[i].Delta.T(), 1, sum)
			continue
		}
		inputs, known := varying, i == 0 && p.fixed.Rows > 0
		if i == 0 {
			if !known {
				p.fixed = linalg.New[T](rows, cols)
			}
			inputs = p.fixed
		}
		if !known {
			linalg.Gemm(par, term.Scale, term.Input, right[i].Input.T(), 0, inputs)
		}
		linalg.Gemm(par, 1, term.Delta, right[i].Delta.T(), 0, deltas)
		linalg.MulAdd(sum.Data, inputs.Data, deltas.Data, term.Shift)
	}
	return linalg.Shape(linalg.Convert[float64](sum.Data), rows, cols)
}
