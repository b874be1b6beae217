package mlp

import (
	"sync"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// The sparse product is two or three times slower for each entry that it visits, so it pays below this density.
	sparseDensity = 0.3
	// Fewer features or rows than these do not repay the conversion.
	sparseWidth, sparseRows = 64, 8
	// densityRows is how many rows the density is estimated from. A wrong estimate costs only time.
	densityRows = 16
)

// A density is the share of some inputs' features that are not zero.
type density struct {
	inputs *data.Inputs
	share  float64
}

// densityOf estimates it from rows spread over the inputs. The latest is kept, since batches come back to it.
func (n *network[T]) densityOf(inputs *data.Inputs) float64 {
	if known := n.density.Load(); known != nil && known.inputs == inputs {
		return known.share
	}
	sample := data.Examples{Inputs: inputs, Rows: make([]int, densityRows)}
	for i := range sample.Rows {
		sample.Rows[i] = i * inputs.Len() / len(sample.Rows)
	}
	x := data.Matrix[T](nil, sample, 1).Data
	share := float64(linalg.NonZeros(x)) / float64(len(x))
	n.density.Store(&density{inputs, share})
	return share
}

func (n *network[T]) suitsSparse(examples data.Examples) bool {
	if n.Widths[0] < sparseWidth || examples.Len() < sparseRows || examples.Augmented() {
		return false
	}
	return n.densityOf(examples.Inputs) < sparseDensity
}

// newSparseLayer multiplies by the features that are not zero.
func newSparseLayer[T linalg.Float](par linalg.Parallel, x features[T]) firstLayer[T] {
	shortcut.Take(shortcut.SparseProduct)
	if x.examples.Len() <= bandRows {
		return newSparseBatch(x)
	}
	return newSparseInputs(par, x)
}

// sparseBatch is for one band of examples, which is likely used for one gradient.
// So it neither searches for alike rows nor compresses a transpose.
type sparseBatch[T linalg.Float] struct {
	unprepared[T]
	rows *linalg.Sparse[T]
}

func newSparseBatch[T linalg.Float](x features[T]) sparseBatch[T] {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	return sparseBatch[T]{rows: linalg.Compress(x.read(&scratch, 0, x.examples.Len()), false)}
}

func (s sparseBatch[T]) Forward(_ linalg.Parallel, first linalg.Matrix[T], _ int, h linalg.Matrix[T]) {
	s.rows.Mul(first, false, h)
}

// Backward stays on one thread. Another core would take longer to fetch the gradient than to compute it.
func (s sparseBatch[T]) Backward(_ linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	s.rows.MulTransposed(scaledCopy(&scratch, scale, delta), gradient)
}

// sparseInputs is for many examples.
// It holds them in blocks, cut into bands of examples and of features by Parallel.Bands.
type sparseInputs[T linalg.Float] struct {
	unprepared[T]
	examples, features int
	rows               []*linalg.Sparse[T] // by band of examples
	// columns gives the transpose, by band of examples and then of features. Only gradients need it.
	columns func() [][]*linalg.Sparse[T]
}

func newSparseInputs[T linalg.Float](par linalg.Parallel, x features[T]) sparseInputs[T] {
	s := sparseInputs[T]{examples: x.examples.Len(), features: x.right - x.left}
	s.rows = mapBands(par, x, func(band linalg.Matrix[T]) *linalg.Sparse[T] { return linalg.Compress(band, true) })
	s.columns = sync.OnceValue(func() [][]*linalg.Sparse[T] {
		return mapBands(par, x, compressColumns[T])
	})
	return s
}

// compressColumns returns the bands of the transpose.
func compressColumns[T linalg.Float](m linalg.Matrix[T]) (bands []*linalg.Sparse[T]) {
	linalg.Parallel(nil).Bands(m.Cols, bandRows, func(left, right int) {
		bands = append(bands, linalg.Compress(m.T().Band(left, right), true))
	})
	return bands
}

// mapBands collects what f makes of each band of examples. It must not keep the band.
func mapBands[T linalg.Float, Result any](
	par linalg.Parallel, x features[T], f func(linalg.Matrix[T]) Result,
) []Result {
	size := linalg.BandSize(x.examples.Len(), bandRows)
	results := make([]Result, (x.examples.Len()+size-1)/size)
	par.Bands(x.examples.Len(), bandRows, func(top, bottom int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		results[top/size] = f(x.read(&scratch, top, bottom))
	})
	return results
}

func (s sparseInputs[T]) Forward(_ linalg.Parallel, first linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	s.rows[top/linalg.BandSize(s.examples, bandRows)].Mul(first, false, h)
}

func (s sparseInputs[T]) Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	columns := s.columns()
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	scaled := scaledCopy(&scratch, scale, delta)
	height, width := linalg.BandSize(s.examples, bandRows), linalg.BandSize(s.features, bandRows)
	par.Bands(s.features, bandRows, func(left, right int) {
		for band, blocks := range columns {
			deltas := scaled.Band(band*height, min(delta.Rows, (band+1)*height))
			blocks[left/width].Mul(deltas, band > 0, gradient.Band(left, right))
		}
	})
}

// scaledCopy returns scale·delta, since the sparse products take no factor.
func scaledCopy[T linalg.Float](scratch *linalg.Scratch[T], scale T, delta linalg.Matrix[T]) linalg.Matrix[T] {
	scaled := scratch.Matrix(delta.Rows, delta.Cols)
	linalg.Scale(scaled.Data, delta.Data, scale)
	return scaled
}
