package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A layer may have these further methods. The first three only make it quicker, and the rest are for batch norm.

// A preparer has work that depends on the state alone, such as packing its weights.
type preparer[T linalg.Float] interface {
	// Prepare returns the layer for one state. The memory lasts as long as that does.
	Prepare(memory *linalg.Scratch[T], weights, buffers []T, wantsDX bool) Layer[T]
}

// A finisher sums its gradient in a layout of its own.
type finisher[T linalg.Float] interface {
	// SumSize is the length of that sum.
	SumSize() int
	// Finish turns the sum into the layout of Weights, in place.
	Finish(sum []T) []T
}

// A factored layer has the outer product DY ⊗ [X, bias] as a row's gradient, so that need never be formed.
type factored[T linalg.Float] interface {
	// bias is 1 if the layer has biases, and otherwise 0.
	bias() T
}

// A coupler is a layer that depends on sums over its batch.
type coupler[T linalg.Float] interface {
	// ForBatch returns the layer for one batch.
	ForBatch() coupled[T]
	// AsOneRow returns the same function as a Curved layer that takes a whole batch for one row.
	// It also gives the size of that layer's Memo.
	AsOneRow(rows int) (layer Layer[T], memo int)
}

// A coupled layer sees all of its batch before Forward, and again before Backward.
// Each time, every group of rows adds to two sums for each channel, and the layer is then handed their totals.
type coupled[T linalg.Float] interface {
	Layer[T]
	SumForward(c *Call[T], sums []float64)
	// FinishForward writes the buffers as the step leaves them to next. Its Scratch lasts for the batch.
	FinishForward(c *Call[T], sums []float64, rows int, next []T)
	SumBackward(c *Call[T], sums []float64)
	// FinishBackward adds to DWeights, which Backward then leaves alone.
	FinishBackward(c *Call[T], sums []float64)
}
