package worker

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A hessian only remembers its state. The worker builds the gradient's graph anew for each question.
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
	const statesPerDirection = 4 // Both Go and the worker hold the direction and its product.
	return 2*size.Gradient + statesPerDirection*int64(directions)*size.State
}

// multiply writes the product with each direction's trainable part, one after another.
func (h hessian[T]) multiply(directions [][]T, products []T) {
	var parts [][]byte
	for _, direction := range directions {
		parts = append(parts, bytesOf(direction[:h.trainable]))
	}
	n := h.examples.Len()
	clear(products)
	part := make([]T, len(products))
	nn.EvenPieces(nil, n, h.scoredTogether(), func(from, to int) {
		h.withWorker(func(p *process) error {
			p.tell("set_directions", arguments{"count": len(directions)}, parts...)
			return h.piece(from, to).fetch(p, "hessian_times", h.state, arguments{}, part)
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
	products := linalg.New[T](len(directions), h.trainable)
	h.multiply(directions, products.Data)
	forms := make([]float64, len(directions))
	for i, direction := range directions {
		forms[i] = linalg.Dot(products.Row(i), direction)
	}
	return forms
}
