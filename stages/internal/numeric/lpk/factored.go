package lpk

import (
	"sync"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A fixedGram is the fixed term's product of inputs on a sample, which all paths share.
type fixedGram[T linalg.Float] struct {
	once sync.Once
	half linalg.Triangle[T]
}

func (g *fixedGram[T]) compute(par linalg.Parallel, term nn.Term[T]) {
	g.once.Do(func() {
		g.half = linalg.NewTriangle[T](term.Input.Rows)
		par.For(g.half.Strips(), func(s int) { linalg.GramStrip(s, term.Scale, term.Input, 0, g.half.Strip(s)) })
	})
}

// factoredNode multiplies out each tile of the kernel only when it is needed, while it is in the cache.
func factoredNode[T linalg.Float](terms []nn.Term[T], gram *fixedGram[T]) node[T] {
	return func(scratch *linalg.Scratch[T], strip int) stripWriter[T] {
		return newStripKernel(scratch, strip, terms, gram.half.Strip(strip)).evaluate
	}
}

// A stripKernel is one strip of the tangent kernel at one node, with the rows that head the strip packed.
type stripKernel[T linalg.Float] struct {
	first          int
	terms          []nn.Term[T]
	deltas, inputs []linalg.Panels[T]
	fixed          linalg.Matrix[T]
}

func newStripKernel[T linalg.Float](
	scratch *linalg.Scratch[T], strip int, terms []nn.Term[T], fixed linalg.Matrix[T],
) stripKernel[T] {
	k := stripKernel[T]{first: strip * linalg.StripWidth, terms: terms, fixed: fixed}
	k.deltas = make([]linalg.Panels[T], len(terms))
	k.inputs = make([]linalg.Panels[T], len(terms))
	for i, term := range terms {
		k.deltas[i] = linalg.Pack(scratch, term.Delta.Band(k.first, k.first+fixed.Cols).T())
		if i > 0 && term.Input.Rows > 0 {
			k.inputs[i] = linalg.Pack(scratch, term.Input.Band(k.first, k.first+fixed.Cols).T())
		}
	}
	return k
}

// evaluate writes the strip's rows from top on. The other two matrices are room to work in.
func (k stripKernel[T]) evaluate(top int, kernel, deltas, inputs linalg.Matrix[T]) {
	rows := func(m linalg.Matrix[T]) linalg.Windows[T] {
		return m.Band(k.first+top, k.first+top+kernel.Rows).Windows()
	}
	for i, term := range k.terms {
		switch {
		case i == 0:
			linalg.Product(1, rows(term.Delta), k.deltas[i], 0, kernel)
			linalg.MulShifted(kernel.Data, k.fixed.Data[top*kernel.Cols:], term.Shift)
		case term.Input.Rows == 0:
			linalg.Product(1, rows(term.Delta), k.deltas[i], 1, kernel)
		default:
			linalg.Product(1, rows(term.Delta), k.deltas[i], 0, deltas)
			linalg.Product(term.Scale, rows(term.Input), k.inputs[i], 0, inputs)
			linalg.MulAdd(kernel.Data, inputs.Data, deltas.Data, term.Shift)
		}
	}
}
