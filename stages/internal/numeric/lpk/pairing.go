// Package lpk computes the loss path kernel K(z, z′) = ∫⟨∇ℓ(w_t, z), ∇ℓ(w_t, z′)⟩ dt
// of Chen et al. (2023), and the quantities that rest on it. Start at Family, Gene or KernelMachine.
package lpk

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A pairing evaluates the tangent kernel between two sets of examples, one of them small.
type pairing[T linalg.Float] struct {
	left, right nn.View[T]
	rows, cols  int
	fixed       linalg.Matrix[T] // the first term's product of inputs, if the views are factored
}

func pair[T linalg.Float](left, right nn.View[T], rows, cols int) *pairing[T] {
	return &pairing[T]{left: left, right: right, rows: rows, cols: cols}
}

// at returns the kernel in one state, a row for each left example.
func (p *pairing[T]) at(par linalg.Parallel, state []T) linalg.Matrix[float64] {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	kernel := linalg.Shape(scratch.Zeros(p.rows*p.cols), p.rows, p.cols)
	if factored, ok := p.left.(nn.FactoredView[T]); ok {
		left := factored.Tangent(par, state, &scratch)
		right := left
		if p.right != p.left {
			right = p.right.(nn.FactoredView[T]).Tangent(par, state, &scratch)
		}
		p.addTerms(par, left, right, kernel, &scratch)
	} else {
		p.left.(nn.KernelView[T]).Kernel(par, state, p.right, kernel)
	}
	return linalg.Shape(linalg.Convert[float64](kernel.Data), p.rows, p.cols)
}

func (p *pairing[T]) addTerms(
	par linalg.Parallel, left, right []nn.Term[T], kernel linalg.Matrix[T], scratch *linalg.Scratch[T],
) {
	if p.fixed.Rows == 0 {
		p.fixed = linalg.New[T](p.rows, p.cols)
		linalg.Gemm(par, left[0].Scale, left[0].Input, right[0].Input.T(), 0, p.fixed)
	}
	deltas, varying := scratch.Matrix(p.rows, p.cols), scratch.Matrix(p.rows, p.cols)
	for i, term := range left {
		if term.Input.Rows == 0 {
			linalg.Gemm(par, 1, term.Delta, right[i].Delta.T(), 1, kernel)
			continue
		}
		inputs := p.fixed
		if i > 0 {
			inputs = varying
			linalg.Gemm(par, term.Scale, term.Input, right[i].Input.T(), 0, inputs)
		}
		linalg.Gemm(par, 1, term.Delta, right[i].Delta.T(), 0, deltas)
		linalg.MulAdd(kernel.Data, inputs.Data, deltas.Data, term.Shift)
	}
}
