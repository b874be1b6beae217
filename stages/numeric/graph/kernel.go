package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A kernelView is the view of a network that scores each row by itself.
type kernelView[T linalg.Float] struct{ *view[T] }

func (v kernelView[T]) rows() data.Examples { return v.examples }

// A tangentLayout arranges a row's tangent: first the gradients of the layers that form them,
// and then the two factors of each layer that does not.
type tangentLayout struct {
	formed, width int
	starts        []int // for each node
	factored      []*node
	// blockRows is how many tangents are held together.
	blockRows int
}

// blockBytes limits a block of tangents. A kernel holds two, and computes the others again as it needs them.
var blockBytes int64 = 256 << 20

func newTangentLayout[T linalg.Float](n *network[T]) tangentLayout {
	l := tangentLayout{starts: make([]int, len(n.nodes))}
	for i, at := range n.nodes {
		if _, ok := layerOf[T](at).(factored[T]); ok {
			l.factored = append(l.factored, at)
			continue
		}
		l.starts[i] = l.formed
		l.formed += at.weights.size()
	}
	l.width = l.formed
	for _, at := range l.factored {
		l.starts[at.index] = l.width
		l.width += at.inputs[0].Out.Size() + at.Out.Size()
	}
	l.blockRows = max(1, int(blockBytes/linalg.Bytes[T](l.width)))
	return l
}

// tangents is a watcher that keeps each row's tangent.
type tangents[T linalg.Float] struct {
	*tangentLayout
	linalg.Matrix[T]
}

func (t tangents[T]) Gradient(n *node, row int, gradient []T) {
	copy(t.Row(row)[t.starts[n.index]:], gradient)
}

func (t tangents[T]) Factors(n *node, x, dy linalg.Matrix[T], _ T) {
	keptX, keptDY := t.factorsOf(n)
	keptX.CopyFrom(x)
	keptDY.CopyFrom(dy)
}

func (t tangents[T]) factorsOf(n *node) (x, dy linalg.Matrix[T]) {
	start := t.starts[n.index]
	middle := start + n.inputs[0].Out.Size()
	return t.Block(0, t.Rows, start, middle), t.Block(0, t.Rows, middle, middle+n.Out.Size())
}

func (t tangents[T]) band(from, to int) tangents[T] {
	return tangents[T]{t.tangentLayout, t.Band(from, to)}
}

func (v kernelView[T]) Kernel(par linalg.Parallel, state []T, other nn.View[T], kernel linalg.Matrix[T]) {
	p := v.prepare(par, v.differentiating, state)
	defer p.release()
	layout := newTangentLayout(v.network)
	compute := func(memory *linalg.Scratch[T], examples data.Examples) tangents[T] {
		all := tangents[T]{&layout, memory.Matrix(examples.Len(), layout.width)}
		fit := nn.NewFit(examples.Len())
		nn.EvenPieces(par, examples.Len(), v.pieceRows(), func(from, to int) {
			watched := p.newPass(nil, nil)
			watched.watcher = all.band(from, to)
			watched.run(examples.Slice(from, to), fit.From(from))
		})
		return all
	}
	columns := other.(interface{ rows() data.Examples }).rows()
	symmetric := other == nn.View[T](v) || other == nn.View[T](stepView[T]{v})
	var leftMemory, rightMemory linalg.Scratch[T]
	nn.EvenPieces(nil, kernel.Rows, layout.blockRows, func(top, bottom int) {
		defer leftMemory.Release()
		left, end := compute(&leftMemory, v.examples.Slice(top, bottom)), kernel.Cols
		if symmetric {
			p.products(par, left, left, true, kernel.Block(top, bottom, top, bottom))
			end = top
		}
		nn.EvenPieces(nil, end, layout.blockRows, func(from, to int) {
			defer rightMemory.Release()
			right := compute(&rightMemory, columns.Slice(from, to))
			p.products(par, left, right, false, kernel.Block(top, bottom, from, to))
		})
	})
	if symmetric {
		mirror(par, kernel)
	}
}

// A thread takes one tile of the kernel at a time.
const tileRows, tileColumns = 480, 48

// products writes the inner products of two blocks of tangents. With lower, those above the diagonal may be left out.
func (p *prepared[T]) products(par linalg.Parallel, left, right tangents[T], lower bool, kernel linalg.Matrix[T]) {
	var tiles [][2]int
	for column := 0; column < right.Rows; column += tileColumns {
		top := 0
		if lower {
			top = column
		}
		for ; top < left.Rows; top += tileRows {
			tiles = append(tiles, [2]int{top, column})
		}
	}
	par.For(len(tiles), func(i int) {
		top, from := tiles[i][0], tiles[i][1]
		bottom, to := min(top+tileRows, left.Rows), min(from+tileColumns, right.Rows)
		p.tile(left.band(top, bottom), right.band(from, to), kernel.Block(top, bottom, from, to))
	})
}

func (p *prepared[T]) tile(left, right tangents[T], kernel linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	rows, cols := left.Rows, right.Rows
	sum := linalg.Shape(scratch.Zeros(rows*cols), rows, cols)
	if left.formed > 0 {
		linalg.Gemm(nil, 1, left.Block(0, rows, 0, left.formed), right.Block(0, cols, 0, left.formed).T(), 0, sum)
	}
	inputs, deltas := scratch.Matrix(rows, cols), scratch.Matrix(rows, cols)
	for _, n := range left.factored {
		leftX, leftDY := left.factorsOf(n)
		rightX, rightDY := right.factorsOf(n)
		linalg.Gemm(nil, 1, leftX, rightX.T(), 0, inputs)
		linalg.Gemm(nil, 1, leftDY, rightDY.T(), 0, deltas)
		linalg.MulAdd(sum.Data, inputs.Data, deltas.Data, p.layers[n.index].(factored[T]).bias())
	}
	kernel.CopyFrom(sum)
}

// mirror copies the lower half of a square matrix to the upper.
func mirror[T linalg.Float](par linalg.Parallel, m linalg.Matrix[T]) {
	par.Chunks(m.Rows, tileColumns, func(top, bottom int) {
		m.Block(top, bottom, bottom, m.Cols).CopyFrom(m.Block(bottom, m.Rows, top, bottom).T())
		for i := top; i < bottom; i++ {
			for j := i + 1; j < bottom; j++ {
				m.Row(i)[j] = m.Row(j)[i]
			}
		}
	})
}
