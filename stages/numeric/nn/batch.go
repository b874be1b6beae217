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

// ScoringBatch is the most rows that such a network normalizes together in any other score. It bounds their memory.
// Results depend on it, and the stage reference states it.
const ScoringBatch = 256

// EvenPieces cuts n rows into the fewest pieces that have at most limit rows each, with nearly equal sizes.
func EvenPieces(par linalg.Parallel, n, limit int, visit func(from, to int)) {
	pieces := (n + limit - 1) / limit
	par.For(pieces, func(i int) { visit(EvenPart(i, pieces, n)) })
}

// EvenPart returns the range of part i, when n things are cut into parts of nearly equal size.
func EvenPart(i, parts, n int) (from, to int) { return i * n / parts, (i + 1) * n / parts }
