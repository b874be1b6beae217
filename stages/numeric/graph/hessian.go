package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A hessian takes the rows in the pieces that they are scored in. It records each piece on a tape (tape.go), and then
// follows directions along that (direction.go). So it holds one tape for each thread, however many rows there are.
type hessian[T linalg.Float] struct {
	*view[T]
	at *prepared[T] // the state that the Hessian is taken in
}

// Hessian implements nn.CurvedView. It needs HasHessian.
func (v *view[T]) Hessian(par linalg.Parallel, state []T) nn.Hessian[T] {
	// The prepared layers are never released, so the garbage collector takes them with the Hessian.
	return hessian[T]{v, v.prepare(par, v.differentiating, state)}
}

// hessianShards is how many runs of consecutive pieces there are, each with a tape and sums of its own.
// It is fixed, so that threads never change a result.
const hessianShards = 8

// HessianBytes implements nn.CurvedView.
func (v *view[T]) HessianBytes(directions int) int64 {
	perRow := 0
	for _, n := range v.nodes {
		// A tape holds a value and its gradient, and a direction adds that gradient's derivative.
		perRow += 3*n.Out.Size() + n.Memo
		if n.coupling == always { // AsOneRow has a memo as large as the value.
			perRow += n.Out.Size()
		}
	}
	_, _, rowsInHand := v.scoringPlan(nil)
	if v.HasKernels() {
		rowsInHand *= hessianShards
	}
	rowsInHand = min(rowsInHand, v.examples.Len())
	// The state and each direction are held both plain and packed, and each shard has a sum.
	states := (1+packedStates)*(1+directions) + hessianShards
	return linalg.Bytes[T](rowsInHand*perRow + states*v.size)
}

// eachTape records every piece of the rows. Visit is told the piece's shard, and sees a shard's pieces in order.
func (h hessian[T]) eachTape(par linalg.Parallel, visit func(shard int, t *tape[T])) {
	across, _, pieceRows := h.scoringPlan(par)
	n := h.examples.Len()
	pieces := (n + pieceRows - 1) / pieceRows
	across.For(hessianShards, func(shard int) {
		first, end := nn.EvenPart(shard, hessianShards, pieces)
		for piece := first; piece < end; piece++ {
			from, to := nn.EvenPart(piece, pieces, n)
			// Each layer is given the threads too. Idle ones then help, and an interrupted job stops within a piece.
			t := record(par, h.at, h.examples.Slice(from, to))
			visit(shard, t)
			t.release()
		}
	})
}

// prepareDirection prepares the layers with a direction in the place of their weights, and with the state's buffers.
func (h hessian[T]) prepareDirection(par linalg.Parallel, direction []T) *prepared[T] {
	state := slices.Concat(direction[:h.trainable], h.at.state[h.trainable:])
	return h.prepare(par, h.differentiating, state)
}

func (h hessian[T]) Times(par linalg.Parallel, direction, product []T) {
	ready := h.prepareDirection(par, direction)
	defer ready.release()
	var sums [hessianShards][]T
	var memory [hessianShards]linalg.Scratch[T]
	h.eachTape(par, func(shard int, t *tape[T]) {
		if sums[shard] == nil {
			sums[shard] = memory[shard].Zeros(h.trainable)
		}
		t.addProduct(ready, sums[shard])
	})
	clear(product)
	for shard, sum := range sums {
		linalg.Axpy(product[:len(sum)], sum, 1/T(h.examples.Len()))
		memory[shard].Release()
	}
}

func (h hessian[T]) Forms(par linalg.Parallel, directions [][]T) []float64 {
	ready := make([]*prepared[T], len(directions))
	par.For(len(directions), func(i int) { ready[i] = h.prepareDirection(nil, directions[i]) })
	sums := linalg.New[float64](hessianShards, len(directions))
	h.eachTape(par, func(shard int, t *tape[T]) {
		for i, direction := range ready {
			sums.Row(shard)[i] += t.quadraticForm(direction)
		}
	})
	forms := make([]float64, len(directions))
	for shard := range hessianShards {
		linalg.Axpy(forms, sums.Row(shard), 1/float64(h.examples.Len()))
	}
	for _, direction := range ready {
		direction.release()
	}
	return forms
}
