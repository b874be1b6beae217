package mlp

import (
	"sync"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/shortcut"
)

// The sparse product is about three times slower for each entry that it visits.
const (
	sparseDensity = 0.3
	sparseWidth   = 64 // fewer features do not repay the conversion
	sparseRows    = 8  // nor do fewer rows
)

// A store keeps the rows of some inputs that have been compressed, since batches and resamples come back to them.
type store[T linalg.Float] struct {
	inputs *data.Inputs
	sparse bool
	rows   sync.Map // from a row's number to its linalg.SparseRow
}

// storeOf judges new inputs by rows spread over them. Only the latest are kept, or generated resamples would pile up.
func (n *network[T]) storeOf(inputs *data.Inputs) *store[T] {
	if known := n.store.Load(); known != nil && known.inputs == inputs {
		return known
	}
	sample := data.Examples{Inputs: inputs, Rows: make([]int, 16)}
	for i := range sample.Rows {
		sample.Rows[i] = i * inputs.Len() / len(sample.Rows)
	}
	x := data.Matrix[T](nil, sample, 1).Data
	s := &store[T]{inputs: inputs, sparse: float64(linalg.NonZeros(x)) < sparseDensity*float64(len(x))}
	n.store.Store(s)
	return s
}

// compress returns the scaled features of the examples, or nil if the dense product suits them better.
func (n *network[T]) compress(par linalg.Parallel, examples data.Examples) *linalg.Sparse[T] {
	if n.Widths[0] < sparseWidth || examples.Len() < sparseRows || examples.Augmented() {
		return nil
	}
	s := n.storeOf(examples.Inputs)
	if !s.sparse {
		return nil
	}
	shortcut.Take(shortcut.SparseProduct)
	rows := make([]linalg.SparseRow[T], examples.Len())
	par.Chunks(len(rows), 256, func(from, to int) {
		x := make([]T, n.Widths[0])
		for i := from; i < to; i++ {
			row, known := s.rows.Load(examples.Rows[i])
			if !known {
				data.Read(examples, i, n.Scale(0), x)
				row, _ = s.rows.LoadOrStore(examples.Rows[i], linalg.Compress(x))
			}
			rows[i] = row.(linalg.SparseRow[T])
		}
	})
	return linalg.NewSparse(rows, n.Widths[0], n.Widths[1])
}

type sparseInputs[T linalg.Float] struct {
	byWeights[T]
	rows    *linalg.Sparse[T]
	columns func() *linalg.Sparse[T]
}

func (s sparseInputs[T]) Forward(_ linalg.Parallel, first linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	s.rows.Mul(top, first, h)
}

func (s sparseInputs[T]) Backward(par linalg.Parallel, scale T, delta, gradient linalg.Matrix[T]) {
	columns := s.columns()
	if delta.Rows < bandRows { // another core would take longer to fetch the gradient than to compute it
		par = nil
	}
	par.Bands(gradient.Rows, 128, func(top, bottom int) {
		band := gradient.Band(top, bottom)
		columns.Mul(top, delta, band)
		linalg.Scale(band.Data, band.Data, scale)
	})
}
