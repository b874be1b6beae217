package nn

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A CurvedView also gives the Hessian of its mean loss. Its network must not be a specialized one.
type CurvedView[T linalg.Float] interface {
	View[T]
	// Hessian may keep the state, which must then not be changed.
	Hessian(par linalg.Parallel, state []T) Hessian[T]
	// HessianBytes estimates the memory that work on this number of directions at once takes.
	HessianBytes(directions int) int64
}

// A Hessian is the matrix H of a mean loss's second derivatives in the trainable weights, in one state.
// It is never formed, and never taken by finite differences, which would cross ReLU's kinks.
// A direction is a change of state. What follows its trainable part is ignored.
type Hessian[T linalg.Float] interface {
	// Times writes H·direction, as a change of state.
	Times(par linalg.Parallel, direction, product []T)
	// Forms returns vᵀHv for each direction v. That needs no pass backwards, and so half the work of Times.
	Forms(par linalg.Parallel, directions [][]T) []float64
}

// A LossHessian holds each example's second derivatives of a loss in the outputs.
// They are diag(d) − d·dᵀ for cross-entropy, where d is the softmax, and otherwise diag(d).
type LossHessian struct {
	d       linalg.Matrix[float64]
	softmax bool
}

// NewLossHessian takes the second derivatives at the outputs f.
func NewLossHessian[T linalg.Float](l Loss, examples data.Examples, f linalg.Matrix[T]) LossHessian {
	h := LossHessian{d: linalg.New[float64](f.Rows, f.Cols), softmax: l == CrossEntropy}
	for i := range f.Rows {
		d := h.d.Row(i)
		switch l {
		case Squared:
			floats.AddConst(1, d)
		case CrossEntropy:
			outputs := linalg.Convert[float64](f.Row(i))
			total := floats.LogSumExp(outputs)
			for k, output := range outputs {
				d[k] = math.Exp(output - total)
			}
		case Logistic, Sigmoid:
			margin := examples.Sign(i) * float64(f.Row(i)[0])
			d[0] = sigmoidSlope(math.Exp(-math.Abs(margin)))
			if l == Sigmoid {
				d[0] *= math.Tanh(margin / 2)
			}
		}
	}
	return h
}

// MultiplyLossHessian multiplies each row of change, a change in the outputs, by its example's second derivatives.
func MultiplyLossHessian[T linalg.Float](h LossHessian, change, product linalg.Matrix[T]) {
	for i := range change.Rows {
		d := h.d.Row(i)
		from, to := change.Row(i), product.Row(i)
		mean := 0.0
		if h.softmax {
			for k := range d {
				mean += d[k] * float64(from[k])
			}
		}
		for k := range d {
			to[k] = flushed[T](d[k] * (float64(from[k]) - mean))
		}
	}
}
