package nn

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A BatchView belongs to a network whose scores may depend on their batch,
// as they do where batch norm keeps no running statistics.
type BatchView[T linalg.Float] interface {
	// BatchLoss is the mean loss with all the examples in one batch, which Loss may cut into several.
	BatchLoss(par linalg.Parallel, state []T) float64
	// BatchBytes estimates the memory that it takes.
	BatchBytes() int64
}
