package train

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// jumpShare is the share of a row's loss that a jump in it may be, and still be stepped over.
const jumpShare = 1e-3

// jumps reports whether some row's loss leaves a smooth curve between two times. A row of huge features takes a unit
// through its whole range in a moment. Its gradient then spikes where no rule has a node, but its loss shows the jump.
func jumps(losses func(t float64) []float64, from, to, floor float64) bool {
	var samples [5][]float64
	for i := range samples {
		samples[i] = losses(min(to, from+(to-from)*float64(i)/4))
	}
	mean := floats.Sum(samples[0]) / float64(len(samples[0]))
	for row := range samples[0] {
		a, b, c, d, e := samples[0][row], samples[1][row], samples[2][row], samples[3][row], samples[4][row]
		fourthDifference := a - 4*b + 6*c - 4*d + e
		if math.Abs(fourthDifference) > jumpShare*max(a, b, c, d, e, floor, 1e-6*mean) {
			return true
		}
	}
	return false
}
