package mlp

import (
	"sync"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// trackedRows is the number of rows from which the product with X·Xᵀ is most of a gradient.
const trackedRows = 384

// A tracked objective is the mean loss on the training rows, within their own span. Its gradients come one after
// another along a flow, so a linalg.Tracker knows most of each product with X·Xᵀ from the earlier ones.
// All else is exact.
type tracked[T linalg.Float] struct {
	*view[T]
	approximate func() *view[T]
}

// track returns an objective whose gradients are tracked, if that pays and the tolerance allows it.
func track[T linalg.Float](par linalg.Parallel, exact *view[T], tolerance float64) nn.Objective[T] {
	own := exact.first.(spanInputs[T])
	if tolerance == 0 || own.initial.Rows < trackedRows {
		return exact
	}
	multiply := func(par linalg.Parallel, b, c linalg.Matrix[T]) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		linalg.Gemm(par, 1, own.left, own.Prepare(par, b, &scratch), 0, c)
	}
	approximate := sync.OnceValue(func() *view[T] {
		shortcut.Take(shortcut.TrackedProduct)
		v := *exact
		v.first = trackedInputs[T]{own, linalg.NewTracker(par, own.initial.Rows, tolerance, multiply)}
		return &v
	})
	return tracked[T]{exact, approximate}
}

func (t tracked[T]) Gradient(par linalg.Parallel, state []T, scale T, gradient []T) {
	t.approximate().Gradient(par, state, scale, gradient)
}

// trackedInputs has the tracker give every example's change in its pre-activations, so Forward only adds.
type trackedInputs[T linalg.Float] struct {
	spanInputs[T]
	tracker *linalg.Tracker[T]
}

func (t trackedInputs[T]) Prepare(
	par linalg.Parallel, first linalg.Matrix[T], scratch *linalg.Scratch[T],
) linalg.Matrix[T] {
	change := scratch.Matrix(first.Rows, first.Cols)
	t.tracker.Multiply(par, first, change)
	return change
}

func (t trackedInputs[T]) Forward(_ linalg.Parallel, change linalg.Matrix[T], top int, h linalg.Matrix[T]) {
	linalg.Add(h.Data, t.initial.Data[top*h.Cols:], change.Data[top*h.Cols:])
}
