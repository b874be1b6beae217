package worker

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

type hessian[T linalg.Float] struct {
	*view[T]
	state []T
}

// Hessian implements nn.CurvedView.
func (v *view[T]) Hessian(_ linalg.Parallel, state []T) nn.Hessian[T] { return hessian[T]{v, state} }

// HessianBytes implements nn.CurvedView. The gradient's own graph about doubles what a pass holds.
func (v *view[T]) HessianBytes(directions int) int64 {
	rows := v.chunk()
	if v.ScoresBatches {
		rows = nn.ScoringBatch
	}
	size := v.Footprint(min(v.examples.Len(), rows))
	return 2*size.Gradient + 4*int64(directions)*size.State
}

// multiply writes the product with each direction's trainable part, one after another.
func (h hessian[T]) multiply(directions [][]T, products []T) {
	var parts [][]byte
	for _, direction := range directions {
		parts = append(parts, bytesOf(direction[:h.trainable]))
	}
	// Where rows see each other, they go in the pieces that they are scored in.
	n, most := h.examples.Len(), h.examples.Len()
	if h.ScoresBatches {
		most = nn.ScoringBatch
	}
	clear(products)
	part := make([]T, len(products))
	nn.EvenPieces(nil, n, most, func(from, to int) {
		piece := &view[T]{h.network, h.examples.Slice(from, to)}
		h.with(func(p *process) error {
			p.tell("set_directions", arguments{"count": len(directions)}, parts...)
			return piece.fetch(p, "hessian_times", h.state, arguments{}, part)
		})
		linalg.Axpy(products, part, T(to-from)/T(n))
	})
}

func (h hessian[T]) Times(_ linalg.Parallel, direction, product []T) {
	h.multiply([][]T{direction}, product[:h.trainable])
	clear(product[h.trainable:])
}

// Forms takes whole products, since autograd has no quicker way that every module allows.
func (h hessian[T]) Forms(_ linalg.Parallel, directions [][]T) []float64 {
	products, forms := linalg.New[T](len(directions), h.trainable), make([]float64, len(directions))
	h.multiply(directions, products.Data)
	for i, direction := range directions {
		forms[i] = linalg.Dot(products.Row(i), direction)
	}
	return forms
}
