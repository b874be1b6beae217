package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A tangentLayer has the one method of Curved that a PiecewiseLinear layer needs.
type tangentLayer[T linalg.Float] interface{ Tangent(c *Call[T]) }

// hessian takes the rows in the pieces that they are scored in. It records each piece on a tape (tape.go),
// and then follows directions along that (follow.go). So it holds one tape for each thread, however many rows
// there are.
type hessian[T linalg.Float] struct {
	*view[T]
	at *prepared[T]
}

// Hessian implements nn.CurvedView. It needs HasHessian.
func (v *view[T]) Hessian(par linalg.Parallel, state []T) nn.Hessian[T] {
	return hessian[T]{v, v.prepare(par, v.differentiating, state)} // The collector takes its memory.
}

// HessianBytes implements nn.CurvedView.
func (v *view[T]) HessianBytes(directions int) int64 {
	perRow := 0
	for _, n := range v.nodes {
		perRow += 3*n.Out.Size() + n.Memo // a value, its gradient, and that gradient's derivative
		if n.coupling == always {
			perRow += n.Out.Size()
		}
	}
	_, _, pieceRows := v.sharing(nil)
	rows := min(v.examples.Len(), pieceRows)
	if v.HasKernels() {
		rows = min(v.examples.Len(), hessianShares*pieceRows)
	}
	// Packed weights take up to four states.
	return linalg.Bytes[T](rows*perRow + (5*(directions+1)+hessianShares)*v.size)
}

// hessianShares is how many runs of pieces there are at most, each with sums of its own.
const hessianShares = 8

// eachTape records every piece of the rows. Visit is told the piece's share, and sees a share's pieces in order.
func (h hessian[T]) eachTape(par linalg.Parallel, visit func(share int, t *tape[T])) {
	// Each layer is given the threads too. Idle ones then help, and an interrupted job stops within a piece.
	across, _, most := h.sharing(par)
	n := h.examples.Len()
	pieces := (n + most - 1) / most
	across.For(hessianShares, func(share int) {
		for piece := share * pieces / hessianShares; piece < (share+1)*pieces/hessianShares; piece++ {
			t := record(par, h.at, h.examples.Slice(piece*n/pieces, (piece+1)*n/pieces))
			visit(share, t)
			t.release()
		}
	})
}

// along prepares the layers with a direction for their weights, and the state's buffers.
func (h hessian[T]) along(par linalg.Parallel, direction []T) *prepared[T] {
	return h.prepare(par, h.differentiating, slices.Concat(direction[:h.trainable], h.at.state[h.trainable:]))
}

func (h hessian[T]) Times(par linalg.Parallel, direction, product []T) {
	along := h.along(par, direction)
	defer along.release()
	var sums [hessianShares][]T
	var memory [hessianShares]linalg.Scratch[T]
	h.eachTape(par, func(share int, t *tape[T]) {
		if sums[share] == nil {
			sums[share] = memory[share].Zeros(h.trainable)
		}
		t.addProduct(along, sums[share])
	})
	clear(product)
	for share, sum := range sums {
		linalg.Axpy(product[:len(sum)], sum, 1/T(h.examples.Len()))
		memory[share].Release()
	}
}

func (h hessian[T]) Forms(par linalg.Parallel, directions [][]T) []float64 {
	alongs := make([]*prepared[T], len(directions))
	par.For(len(directions), func(i int) { alongs[i] = h.along(nil, directions[i]) })
	sums := linalg.New[float64](hessianShares, len(directions))
	h.eachTape(par, func(share int, t *tape[T]) {
		for i, along := range alongs {
			sums.Row(share)[i] += t.form(along)
		}
	})
	forms := make([]float64, len(directions))
	for share := range hessianShares {
		linalg.Axpy(forms, sums.Row(share), 1/float64(h.examples.Len()))
	}
	for _, along := range alongs {
		along.release()
	}
	return forms
}
