package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A Layer is a function of each row and of its own weights. Several goroutines call it at once.
//
// Its part of the tangent kernel and of the rows' gradient norms comes from calling Backward on one row at a time.
// For a product with the Hessian it must also be Curved, unless its Form makes that needless.
type Layer[T linalg.Float] interface {
	// Forward writes Y and any Memo, from X.
	Forward(c *Call[T])
	// Backward writes DX from DY, if WantsDX. If the layer has weights, it adds the rows' gradients to DWeights.
	Backward(c *Call[T])
}

// A Curved layer can differentiate Forward and Backward along a direction, in which X moves by TX and Weights by
// TWeights. Its methods are given all of X, Y, Memo and DY.
type Curved[T linalg.Float] interface {
	// Tangent writes TY, the derivative of Y.
	Tangent(c *Call[T])
	// Curve is the derivative of Backward with DY held fixed. It writes that of DX, and adds that of DWeights.
	Curve(c *Call[T])
}

// A Form says what kind of function a layer is, which spares it methods and spares the Hessian work.
type Form int

// The forms.
const (
	// General is any function.
	General Form = iota
	// Linear has no weights. Forward is its own Tangent, and it has no Curve.
	Linear
	// PiecewiseLinear has no weights. It has a Tangent, and no Curve.
	PiecewiseLinear
	// Bilinear is linear in its weights, and piecewise affine in X. It leaves DWeights alone unless WantsDWeights.
	Bilinear
)

// A Call hands a layer some rows. Each matrix is contiguous, with a row for each of them.
type Call[T linalg.Float] struct {
	// X is the input and Y the output. Backward has only what its Op asks for.
	X, Y, Memo linalg.Matrix[T]
	// Base has no rows unless the Op has AddsBase.
	Base linalg.Matrix[T]
	// DY and DX are the gradients of the rows' losses in Y and X.
	DY, DX linalg.Matrix[T]
	// Weights and Buffers hold the layer's arrays, one after another.
	Weights, Buffers []T
	// TX, TY and TWeights are the derivatives of X, Y and Weights along a direction, for a Curved layer.
	TX, TY   linalg.Matrix[T]
	TWeights []T
	// Scratch lends memory until the call returns.
	Scratch *linalg.Scratch[T]
	Par     linalg.Parallel
	// First is the place of the first row in its batch.
	First int

	gradient *accumulator[T]
	// withTWeights is the layer as it is prepared with TWeights in the place of its weights.
	withTWeights Layer[T]
}

// WantsDX reports whether any weights lie before the layer.
func (c *Call[T]) WantsDX() bool { return c.DX.Rows > 0 }

// WantsDWeights reports whether anybody needs the gradient in the weights. Only a Bilinear layer has to ask.
func (c *Call[T]) WantsDWeights() bool { return c.gradient != nil }

// DWeights returns the sum of gradients to add to, laid out as Weights.
func (c *Call[T]) DWeights() []T { return c.gradient.total() }

// An accumulator is a sum that is not cleared until it must be, since a product can as well overwrite it.
type accumulator[T linalg.Float] struct {
	sum     []T
	started bool
}

// open returns the sum, and the factor to keep it by: 0 while it holds nothing, and then 1.
func (a *accumulator[T]) open() (sum []T, keep T) {
	if a.started {
		keep = 1
	}
	a.started = true
	return a.sum, keep
}

// total returns the sum so far, which is zeros at first.
func (a *accumulator[T]) total() []T {
	sum, keep := a.open()
	if keep == 0 {
		clear(sum)
	}
	return sum
}

// A layer may also have these methods.
type (
	// A preparer has work that depends on the state alone. It returns the layer for that state.
	preparer[T linalg.Float] interface {
		Prepare(memory *linalg.Scratch[T], weights, buffers []T, wantsDX bool) Layer[T]
	}

	// A finisher sums its gradient in a form of its own, which Finish turns into that of Weights, in place.
	finisher[T linalg.Float] interface {
		SumSize() int
		Finish(sum []T) []T
	}

	// A factored layer has DY ⊗ [X, bias] as a row's gradient, which is never formed. Bias is 1 or 0.
	factored[T linalg.Float] interface{ bias() T }

	// A coupler depends on sums over its batch.
	coupler[T linalg.Float] interface {
		// ForBatch returns the layer for one batch.
		ForBatch() coupled[T]
		// AsOneRow returns the same function as a Curved layer that takes a whole batch for one row.
		// It also gives the size of that layer's Memo.
		AsOneRow(rows int) (layer Layer[T], memo int)
	}
)

// A coupled layer sees all of its batch before Forward, and again before Backward.
// Each time it gathers two sums for each channel, and then settles with their totals.
type coupled[T linalg.Float] interface {
	Layer[T]
	Gather(c *Call[T], sums []float64)
	// Settle writes the buffers as the step leaves them to next. Its Scratch lasts for the batch.
	Settle(c *Call[T], sums []float64, rows int, next []T)
	GatherBack(c *Call[T], sums []float64)
	// SettleBack adds to DWeights, which Backward then leaves alone.
	SettleBack(c *Call[T], sums []float64)
}
