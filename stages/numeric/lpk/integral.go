package lpk

import (
	"sync"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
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

// An integral accumulates the kernel on a whole sample.
type integral[T linalg.Float] struct {
	par  linalg.Parallel
	view nn.KernelView[T]
	gram *fixedGram[T]
	sum  linalg.Triangle[T]
}

// nodeBytes estimates the memory that the terms of one node take.
func nodeBytes[T linalg.Float](run train.Run[T]) int64 {
	size := run.Network.Footprint(run.Examples.Len())
	return max(1, (size.Gradient-size.View)*3/2)
}

// heldNodes is how many nodes an integral takes at once.
func heldNodes[T linalg.Float](run train.Run[T]) int {
	return train.PanelNodes(int(1 + 160<<20/nodeBytes(run)))
}

// A tile is some consecutive rows of a strip of the kernel, which fit in the cache for every node at once.
type tile[T linalg.Float] struct {
	strip, top int // top counts from the strip's first row
	linalg.Matrix[T]
}

const (
	tileRows  = 2 * linalg.StripWidth
	tileStops = 12 // computed together
)

// add integrates over a panel. It visits each tile of the integral at each stop, in any order and perhaps several at once.
func (k *integral[T]) add(segment *train.Segment[T], panel train.Panel, visit func(stop int, t tile[T])) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	nodes := train.Sample(segment, panel, func(state []T) []nn.Term[T] { return k.view.Tangent(k.par, state, &scratch) })
	k.gram.compute(k.par, nodes[0][0])
	// The integral so far counts as one more node.
	weights := linalg.New[T](len(panel.Stops), len(nodes)+1)
	for i, stop := range panel.Stops {
		copy(weights.Row(i), append(linalg.Convert[T](stop.Weights), 1))
	}
	if panel.Opens {
		weights = weights.Block(0, weights.Rows, 0, len(nodes))
	}
	k.par.For(k.sum.Strips(), func(s int) { k.addStrip(s, nodes, weights, visit) })
}

func (k *integral[T]) addStrip(s int, nodes [][]nn.Term[T], weights linalg.Matrix[T], visit func(stop int, t tile[T])) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	sum := k.sum.Strip(s)
	kernels := make([]stripKernel[T], len(nodes))
	for j, terms := range nodes {
		kernels[j] = newStripKernel(&scratch, s, terms, k.gram.half.Strip(s))
	}
	// Rows a whole number of pages apart would compete for the same places in the cache.
	room := linalg.Padded[T](tileRows*sum.Cols + 1)
	values, totals, work := scratch.Matrix(weights.Cols, room), scratch.Matrix(tileStops, room), scratch.Matrix(2, room)
	for top := 0; top < sum.Rows; top += tileRows {
		band := sum.Band(top, min(sum.Rows, top+tileRows))
		shaped := func(m linalg.Matrix[T], row int) linalg.Matrix[T] {
			return linalg.Shape(m.Row(row), band.Rows, band.Cols)
		}
		for j, kernel := range kernels {
			kernel.evaluate(top, shaped(values, j), shaped(work, 0), shaped(work, 1))
		}
		if values.Rows > len(nodes) {
			copy(values.Row(len(nodes)), band.Data)
		}
		size := len(band.Data)
		right := linalg.InPlace(&scratch, values.Block(0, values.Rows, 0, size))
		for first := 0; first < weights.Rows; first += tileStops {
			count := min(tileStops, weights.Rows-first)
			linalg.Product(1, weights.Band(first, first+count).Windows(), right, 0, totals.Block(0, count, 0, size))
			for i := range count {
				visit(first+i, tile[T]{s, top, shaped(totals, i)})
			}
		}
		copy(band.Data, totals.Row((weights.Rows-1)%tileStops))
	}
}

// A stripKernel is one strip of the tangent kernel at one node, with the rows that head the strip packed.
type stripKernel[T linalg.Float] struct {
	first          int
	terms          []nn.Term[T]
	deltas, inputs []linalg.Panels[T]
	fixed          linalg.Matrix[T]
}

func newStripKernel[T linalg.Float](scratch *linalg.Scratch[T], strip int, terms []nn.Term[T], fixed linalg.Matrix[T]) stripKernel[T] {
	k := stripKernel[T]{strip * linalg.StripWidth, terms, make([]linalg.Panels[T], len(terms)), make([]linalg.Panels[T], len(terms)), fixed}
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
