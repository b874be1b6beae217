package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A Layer is a function of each row and of its own weights. Several goroutines call it at once.
//
// Its part of the tangent kernel and of the rows' gradient norms comes from calling Backward on one row at a time.
// For a product with the Hessian it must also be Curved, unless its Form makes that needless.
type Layer[T linalg.Float] interface {
	// Forward writes Y and any Memo, from X.
	Forward(c *Call[T])
	// Backward writes DX from DY. A layer with weights does so only if WantsDX, and adds the rows' gradients to DWeights.
	Backward(c *Call[T])
}

// A Curved layer can differentiate Forward and Backward along a direction, in which X moves by TX and Weights by
// TWeights. Its methods are given all of X, Y, Memo and DY.
type Curved[T linalg.Float] interface {
	// Tangent is the derivative of Forward. It writes TY.
	Tangent(c *Call[T])
	// Curve is the derivative of Backward with DY held fixed, which is the layer's own curvature.
	// It writes the derivative of DX to DX, and adds that of DWeights to DWeights.
	Curve(c *Call[T])
}

// A tangentLayer has the one method of Curved that a PiecewiseLinear layer needs.
type tangentLayer[T linalg.Float] interface{ Tangent(c *Call[T]) }

// A Call hands a layer some rows. Each matrix is contiguous, with a row for each of them.
// A layer whose input or output is an image gets one row at a time.
type Call[T linalg.Float] struct {
	// X is the input and Y the output. Backward has them only if the Op asks for them.
	// Memo is what Forward saves for Backward.
	X, Y, Memo linalg.Matrix[T]
	// Base is to be added to Y. It has no rows unless the Op has AddsBase.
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
	// Par holds the threads that the layer may use.
	Par linalg.Parallel
	// First is the place of the first row in its batch.
	First int

	gradient *accumulator[T]
	// withTWeights is the layer as it is prepared with TWeights in the place of its weights.
	withTWeights Layer[T]
}

// WantsDX reports whether Backward must write DX, which is so if any weights lie before the layer.
func (c *Call[T]) WantsDX() bool { return c.DX.Rows > 0 }

// WantsDWeights reports whether the gradient in the weights is needed. Only a Bilinear layer has to ask.
func (c *Call[T]) WantsDWeights() bool { return c.gradient != nil }

// DWeights returns the sum of gradients to add to, laid out as Weights.
func (c *Call[T]) DWeights() []T { return c.gradient.total() }

// reshape replaces each of the call's matrices that has rows.
func (c *Call[T]) reshape(view func(linalg.Matrix[T]) linalg.Matrix[T]) {
	for _, m := range [...]*linalg.Matrix[T]{&c.X, &c.Y, &c.Memo, &c.DY, &c.DX, &c.TX, &c.TY} {
		if m.Rows > 0 {
			*m = view(*m)
		}
	}
}

// oneRow returns row i of a matrix, unless the matrix has no rows.
func oneRow[T linalg.Float](m linalg.Matrix[T], i int) linalg.Matrix[T] {
	if m.Rows == 0 {
		return m
	}
	return linalg.Shape(m.Row(i), 1, m.Cols)
}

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
