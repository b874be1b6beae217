// Package lpk computes the loss path kernel K(z, z′) = ∫⟨∇ℓ(w_t, z), ∇ℓ(w_t, z′)⟩ dt
// of Chen et al. (2023), and the quantities that rest on it.
package lpk

import (
	"sync"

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
	rows, cols := left[0].Signal.Rows, right[0].Signal.Rows
	sum, signals, varying := linalg.Shape(scratch.Zeros(rows*cols), rows, cols), scratch.Matrix(rows, cols), scratch.Matrix(rows, cols)
	for i, term := range left {
		if term.Input.Rows == 0 {
			linalg.Gemm(par, 1, term.Signal, right[i].Signal.T(), 1, sum)
			continue
		}
		inputs, known := varying, term.Fixed && p.fixed.Rows > 0
		if term.Fixed {
			if !known {
				p.fixed = linalg.New[T](rows, cols)
			}
			inputs = p.fixed
		}
		if !known {
			linalg.Gemm(par, term.Scale, term.Input, right[i].Input.T(), 0, inputs)
		}
		linalg.Gemm(par, 1, term.Signal, right[i].Signal.T(), 0, signals)
		linalg.MulAdd(sum.Data, inputs.Data, signals.Data, term.Shift)
	}
	return linalg.Shape(linalg.Convert[float64](sum.Data), rows, cols)
}

// A fixedGram is the fixed term's product of inputs on a sample, which all paths share.
type fixedGram[T linalg.Float] struct {
	once  sync.Once
	half  linalg.Triangle[T]
	shift T
}

func (g *fixedGram[T]) compute(par linalg.Parallel, term nn.Term[T]) {
	g.once.Do(func() {
		g.half, g.shift = linalg.NewTriangle[T](term.Input.Rows), term.Shift
		par.For(g.half.Strips(), func(s int) { linalg.GramStrip(s, term.Scale, term.Input, 0, g.half.Strip(s)) })
	})
}

// An integral accumulates the kernel on a whole sample. The fixed term's inputs
// do not change, so they are multiplied in only when the integral is read.
type integral[T linalg.Float] struct {
	par          linalg.Parallel
	view         nn.KernelView[T]
	gram         *fixedGram[T]
	fixed, other linalg.Triangle[T]
}

func newIntegral[T linalg.Float](par linalg.Parallel, view nn.View[T], n int, gram *fixedGram[T], scratch *linalg.Scratch[T]) *integral[T] {
	zeros := func() linalg.Triangle[T] {
		return linalg.Triangle[T]{N: n, Data: scratch.Zeros(linalg.TriangleSize(n))}
	}
	return &integral[T]{par, view.(nn.KernelView[T]), gram, zeros(), zeros()}
}

func (k *integral[T]) add(weight T, state []T) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	terms := k.view.Tangent(k.par, state, &scratch)
	for _, term := range terms {
		if term.Fixed {
			k.gram.compute(k.par, term)
		}
	}
	k.par.For(k.other.Strips(), func(s int) {
		var scratch linalg.Scratch[T]
		for _, term := range terms {
			switch sum := k.other.Strip(s); {
			case term.Fixed:
				linalg.GramStrip(s, weight, term.Signal, 1, k.fixed.Strip(s))
			case term.Input.Rows == 0:
				linalg.GramStrip(s, weight, term.Signal, 1, sum)
			default:
				signals, inputs := scratch.Matrix(sum.Rows, sum.Cols), scratch.Matrix(sum.Rows, sum.Cols)
				linalg.GramStrip(s, weight, term.Signal, 0, signals)
				linalg.GramStrip(s, term.Scale, term.Input, 0, inputs)
				linalg.MulAdd(sum.Data, inputs.Data, signals.Data, term.Shift)
				scratch.Release()
			}
		}
	})
}

// read visits each strip of the kernel, in any order and perhaps several at once.
func (k *integral[T]) read(visit func(strip int, kernel linalg.Matrix[T])) {
	k.par.For(k.other.Strips(), func(s int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		other := k.other.Strip(s)
		kernel := scratch.Matrix(other.Rows, other.Cols)
		copy(kernel.Data, other.Data)
		if k.gram.half.N > 0 {
			linalg.MulAdd(kernel.Data, k.gram.half.Strip(s).Data, k.fixed.Strip(s).Data, k.gram.shift)
		}
		visit(s, kernel)
	})
}
