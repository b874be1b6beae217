package mlp

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// spanObjective is the training rows, seen in their own span.
type spanObjective[T linalg.Float] struct{ *view[T] }

// trackedRows is the size from which the product with X·Xᵀ is most of a gradient.
const trackedRows = 384

// Track implements nn.Trackable.
func (o spanObjective[T]) Track(par linalg.Parallel, tolerance float64) nn.Objective[T] {
	own, tracked := o.entrance.(spanInputs[T]), *o.view
	if own.initial.Rows >= trackedRows {
		tracked.entrance = trackedInputs[T]{own, linalg.NewTracker(par, own.initial.Rows, tolerance, func(par linalg.Parallel, b, c linalg.Matrix[T]) {
			var scratch linalg.Scratch[T]
			defer scratch.Release()
			linalg.Gemm(par, 1, own.left, own.Prepare(par, b, &scratch), 0, c)
		})}
	}
	return &tracked
}

// trackedInputs prepares the whole change in the pre-activations.
type trackedInputs[T linalg.Float] struct {
	spanInputs[T]
	tracker *linalg.Tracker[T]
}

func (t trackedInputs[T]) Prepare(par linalg.Parallel, first linalg.Matrix[T], scratch *linalg.Scratch[T]) linalg.Matrix[T] {
	change := scratch.Matrix(first.Rows, first.Cols)
	t.tracker.Multiply(par, first, change)
	return change
}

func (t trackedInputs[T]) Forward(_ linalg.Parallel, change linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	linalg.Add(h.Data, t.initial.Data[top*h.Cols:], change.Data[top*h.Cols:])
}
