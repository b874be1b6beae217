package lpk

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// diameter is the largest Σ copies·|a − b| over pairs of members' losses: n times u2. Two members are no further apart
// than the sum of their distances from the mean, which rules out most pairs of a large family.
func diameter(par linalg.Parallel, losses [][]float64, copies []float64) (largest float64) {
	mean := make([]float64, len(copies))
	for _, own := range losses {
		floats.AddScaled(mean, 1/float64(len(losses)), own)
	}
	radii := make([]float64, len(losses))
	for m, own := range losses {
		radii[m] = linalg.WeightedGap(own, mean, copies)
	}
	order := make([]int, len(losses))
	floats.Argsort(radii, order)
	slices.Reverse(radii) // The farthest come first, so that a large distance is soon found.
	slices.Reverse(order)
	const (
		block    = 64   // Members in a block prune by the same distance, so that threads change nothing.
		rounding = 1e-9 // It keeps a pair that only rounding would rule out.
	)
	for first := 0; first < len(order); first += block {
		found := make([]float64, min(block, len(order)-first))
		par.Chunks(len(found), block/2, func(from, to int) {
			for at := from; at < to; at++ {
				a := first + at
				for b := 0; b < a && (radii[a]+radii[b])*(1+rounding) > largest; b++ {
					found[at] = max(found[at], linalg.WeightedGap(losses[order[a]], losses[order[b]], copies))
				}
			}
		})
		largest = max(largest, floats.Max(found))
	}
	return largest
}

// worst is the largest loss of any member.
func worst(losses [][]float64) (largest float64) {
	for _, own := range losses {
		largest = max(largest, floats.Max(own))
	}
	return largest
}
