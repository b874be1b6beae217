package measure

import "math"

// The search for σ visits only the points guess·2^(k/perDoubling) of a grid, for whole numbers k.
const (
	// perDoubling leaves 9% between two points. A straight line over that is far closer than the draws' own scatter.
	perDoubling = 8
	// Noise of a thousand times the weights has drowned them, and noise of a millionth is near float32's rounding.
	lowestPoint, highestPoint = -20 * perDoubling, 11 * perDoubling
)

// A point is a function's value at one k.
type point struct {
	k     int
	value float64
}

// crossing returns the σ at which a rising function passes zero, or NaN if it does not. The pilot is a cheap function
// that is much like it. The search starts where the pilot's ended, which most often leaves two points to try.
func crossing(guess float64, pilot, excess func(sigma float64) float64) float64 {
	sigma := func(k int) float64 { return guess * math.Exp2(float64(k)/perDoubling) }
	near, _, _ := bracket(0, perDoubling, func(k int) float64 { return pilot(sigma(k)) })
	low, high, found := bracket(near.k, 1, func(k int) float64 { return excess(sigma(k)) })
	if !found {
		return math.NaN()
	}
	return sigma(low.k) + (sigma(high.k)-sigma(low.k))*low.value/(low.value-high.value)
}

// bracket finds neighbours with a rising function below zero at the first, and not at the second. It takes ever longer
// strides until it has passed zero, and then bisects. If it reaches an end of the grid instead, it returns that twice.
func bracket(start, stride int, f func(k int) float64) (low, high point, found bool) {
	at := func(k int) point { return point{k, f(k)} }
	low = at(start)
	high = low
	for ; high.value < 0; stride *= 2 {
		if high.k == highestPoint {
			return high, high, false
		}
		low = high
		high = at(min(high.k+stride, highestPoint))
	}
	for ; low.value >= 0; stride *= 2 {
		if low.k == lowestPoint {
			return low, low, false
		}
		high = low
		low = at(max(low.k-stride, lowestPoint))
	}
	for high.k-low.k > 1 {
		middle := at((low.k + high.k) / 2)
		if middle.value < 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return low, high, true
}
