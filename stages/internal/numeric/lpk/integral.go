package lpk

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// An integral accumulates the kernel on a whole sample.
type integral[T linalg.Float] struct {
	par  linalg.Parallel
	view nn.View[T]
	gram *fixedGram[T]
	sum  linalg.Triangle[T]

	// With remembers, last is the kernel at the latest node, if the view gave it whole.
	remembers bool
	last      linalg.Matrix[T]
	lastTime  float64
}

// A node is the tangent kernel at one time. It prepares to write one strip of it.
type node[T linalg.Float] func(scratch *linalg.Scratch[T], strip int) stripWriter[T]

// A stripWriter writes a strip's rows from top on. The other two matrices are room to work in.
type stripWriter[T linalg.Float] func(top int, kernel, work, moreWork linalg.Matrix[T])

func (k *integral[T]) node(t float64, state []T, scratch *linalg.Scratch[T]) node[T] {
	if factored, ok := k.view.(nn.FactoredView[T]); ok {
		terms := factored.Tangent(k.par, state, scratch)
		k.gram.compute(k.par, terms[0])
		return factoredNode(terms, k.gram)
	}
	whole := k.last
	if whole.Rows == 0 || t != k.lastTime {
		if k.remembers {
			whole = linalg.New[T](k.sum.N, k.sum.N)
			k.last, k.lastTime = whole, t
		} else {
			whole = scratch.Matrix(k.sum.N, k.sum.N)
		}
		k.view.(nn.KernelView[T]).Kernel(k.par, state, k.view, whole)
	}
	return func(_ *linalg.Scratch[T], strip int) stripWriter[T] {
		first := strip * linalg.StripWidth
		return func(top int, kernel, _, _ linalg.Matrix[T]) {
			kernel.CopyFrom(whole.Block(first+top, first+top+kernel.Rows, first, first+kernel.Cols))
		}
	}
}

// nodeBytes estimates the memory that one node takes.
func nodeBytes[T linalg.Float](run train.Run[T]) int64 {
	n := run.Examples.Len()
	if size := run.Network.Footprint(n); size.Terms > 0 {
		return size.Terms
	}
	return linalg.Bytes[T](n * n)
}

// heldNodes is how many nodes an integral takes at once.
func heldNodes[T linalg.Float](run train.Run[T]) int {
	if run.Descends() {
		return 2
	}
	const room = 160 << 20 // bytes, for each member that is being walked
	return train.PanelNodes(int(1 + room/nodeBytes(run)))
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

// add integrates over a panel.
// It visits each tile of the integral at each stop, in any order and perhaps several at once.
func (k *integral[T]) add(segment *train.Segment[T], panel train.Panel, visit func(stop int, t tile[T])) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	var nodes []node[T]
	for _, t := range panel.Nodes {
		nodes = append(nodes, k.node(t, segment.State(t), &scratch))
	}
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

func (k *integral[T]) addStrip(s int, nodes []node[T], weights linalg.Matrix[T], visit func(stop int, t tile[T])) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	sum := k.sum.Strip(s)
	writers := make([]stripWriter[T], len(nodes))
	for j, prepare := range nodes {
		writers[j] = prepare(&scratch, s)
	}
	// Rows a whole number of pages apart would compete for the same places in the cache. 16 numbers are whole lines.
	room := tileRows*sum.Cols + 16
	values := scratch.Matrix(weights.Cols, room) // a tile for each node
	totals := scratch.Matrix(tileStops, room)    // and for each stop
	work := scratch.Matrix(2, room)
	for top := 0; top < sum.Rows; top += tileRows {
		band := sum.Band(top, min(sum.Rows, top+tileRows))
		shaped := func(m linalg.Matrix[T], row int) linalg.Matrix[T] {
			return linalg.Shape(m.Row(row), band.Rows, band.Cols)
		}
		for j, write := range writers {
			write(top, shaped(values, j), shaped(work, 0), shaped(work, 1))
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
