package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// The tangent kernel is an inner product of the rows' features. A row's features are its gradient in the weights,
// except that a factored layer gives only its two factors, whose inner products are then multiplied.

// A kernelView is the view of a network that scores each row by itself.
type kernelView[T linalg.Float] struct{ *view[T] }

// viewOf returns the view within one that has kernels.
func viewOf[T linalg.Float](v nn.View[T]) *view[T] {
	if stepped, ok := v.(stepView[T]); ok {
		return stepped.view
	}
	return v.(kernelView[T]).view
}

// Kernel implements nn.KernelView.
func (v kernelView[T]) Kernel(par linalg.Parallel, state []T, other nn.View[T], kernel linalg.Matrix[T]) {
	p := v.prepare(par, v.differentiating, state)
	defer p.release()
	layout := newFeatureLayout(v.network)
	featuresOf := func(memory *linalg.Scratch[T], examples data.Examples) features[T] {
		all := features[T]{&layout, memory.Matrix(examples.Len(), layout.width)}
		unusedFit := nn.NewFit(examples.Len())
		nn.EvenPieces(par, examples.Len(), v.pieceRows(), func(from, to int) {
			pass := p.newPass(nil, nil)
			pass.observer = all.band(from, to)
			pass.run(examples.Slice(from, to), unusedFit.From(from))
		})
		return all
	}

	columns := viewOf(other)
	symmetric := columns == v.view
	var leftMemory, rightMemory linalg.Scratch[T]
	nn.EvenPieces(nil, kernel.Rows, layout.blockRows, func(top, bottom int) {
		defer leftMemory.Release()
		left := featuresOf(&leftMemory, v.examples.Slice(top, bottom))
		end := kernel.Cols
		if symmetric { // Only the lower half is computed, and the block on the diagonal needs no other features.
			p.products(par, left, left, true, kernel.Block(top, bottom, top, bottom))
			end = top
		}
		nn.EvenPieces(nil, end, layout.blockRows, func(from, to int) {
			defer rightMemory.Release()
			right := featuresOf(&rightMemory, columns.examples.Slice(from, to))
			p.products(par, left, right, false, kernel.Block(top, bottom, from, to))
		})
	})
	if symmetric {
		linalg.Mirror(par, kernel)
	}
}

// A featureLayout arranges a row's features: first the gradients that are formed, and then X and DY of each factored
// layer.
type featureLayout struct {
	formed   int   // the length of the first part
	width    int   // the length of both
	starts   []int // for each node
	factored []*node
	// blockRows is how many rows' features are held together.
	blockRows int
}

// blockBytes limits a block of features. A kernel holds two, and computes the others again as it needs them.
// It is a variable so that tests can reach several blocks with a few rows.
var blockBytes int64 = 256 << 20

func newFeatureLayout[T linalg.Float](n *network[T]) featureLayout {
	l := featureLayout{starts: make([]int, len(n.nodes))}
	for i, node := range n.nodes {
		if _, ok := layerOf[T](node).(factored[T]); ok {
			l.factored = append(l.factored, node)
			continue
		}
		l.starts[i] = l.formed
		l.formed += node.weights.size()
	}
	l.width = l.formed
	for _, node := range l.factored {
		l.starts[node.index] = l.width
		l.width += node.inputs[0].Out.Size() + node.Out.Size()
	}
	l.blockRows = max(1, int(blockBytes/linalg.Bytes[T](l.width)))
	return l
}

// features is an observer that keeps each row's features, as a row of a matrix.
type features[T linalg.Float] struct {
	*featureLayout
	linalg.Matrix[T]
}

func (f features[T]) Gradient(n *node, row int, gradient []T) {
	copy(f.Row(row)[f.starts[n.index]:], gradient)
}

func (f features[T]) Factors(n *node, x, dy linalg.Matrix[T], _ T) {
	keptX, keptDY := f.factorsOf(n)
	keptX.CopyFrom(x)
	keptDY.CopyFrom(dy)
}

func (f features[T]) formedGradients() linalg.Matrix[T] { return f.Block(0, f.Rows, 0, f.formed) }

func (f features[T]) factorsOf(n *node) (x, dy linalg.Matrix[T]) {
	start := f.starts[n.index]
	middle := start + n.inputs[0].Out.Size()
	return f.Block(0, f.Rows, start, middle), f.Block(0, f.Rows, middle, middle+n.Out.Size())
}

func (f features[T]) band(from, to int) features[T] {
	return features[T]{f.featureLayout, f.Band(from, to)}
}

// A thread takes one tile of the kernel at a time. A tile is narrow, so that little of it lies above the diagonal,
// and tall, so that packing its columns' features is repaid. Both sides are whole tiles of a product.
const tileRows, tileColumns = 480, 48

// products writes the inner products of two blocks of features. With lower, those above the diagonal may be left out.
func (p *prepared[T]) products(par linalg.Parallel, left, right features[T], lower bool, kernel linalg.Matrix[T]) {
	type tile struct{ top, bottom, from, to int }
	var tiles []tile
	for from := 0; from < right.Rows; from += tileColumns {
		to := min(from+tileColumns, right.Rows)
		firstRow := 0
		if lower {
			firstRow = from
		}
		for top := firstRow; top < left.Rows; top += tileRows {
			tiles = append(tiles, tile{top, min(top+tileRows, left.Rows), from, to})
		}
	}
	par.For(len(tiles), func(i int) {
		t := tiles[i]
		p.tileProducts(left.band(t.top, t.bottom), right.band(t.from, t.to), kernel.Block(t.top, t.bottom, t.from, t.to))
	})
}

func (p *prepared[T]) tileProducts(left, right features[T], kernel linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	rows, cols := left.Rows, right.Rows
	sum := linalg.Shape(scratch.Zeros(rows*cols), rows, cols)
	if left.formed > 0 {
		linalg.Gemm(nil, 1, left.formedGradients(), right.formedGradients().T(), 0, sum)
	}
	inputs := scratch.Matrix(rows, cols)
	deltas := scratch.Matrix(rows, cols)
	for _, n := range left.factored { // Each adds (X·Xᵀ + bias) ∘ (DY·DYᵀ).
		leftX, leftDY := left.factorsOf(n)
		rightX, rightDY := right.factorsOf(n)
		linalg.Gemm(nil, 1, leftX, rightX.T(), 0, inputs)
		linalg.Gemm(nil, 1, leftDY, rightDY.T(), 0, deltas)
		linalg.MulAdd(sum.Data, inputs.Data, deltas.Data, p.layers[n.index].(factored[T]).bias())
	}
	kernel.CopyFrom(sum)
}
