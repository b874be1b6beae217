package certificate

import "math"

// KLInverse is the largest p with kl(q‖p) ≤ c, rounded up, where kl is the divergence between two coins.
// It is 1 if q or c is NaN.
func KLInverse(q, c float64) float64 {
	if math.IsNaN(q + c) {
		return 1
	}
	// The margin is far above the rounding in kl, so the result errs on the safe side.
	const margin = 1e-14
	return bisect(q, func(p float64) bool { return kl(q, p) <= c*(1+margin)+margin })
}

// kl is q·ln(q/p) + (1 − q)·ln((1 − q)/(1 − p)), for q < p < 1.
func kl(q, p float64) float64 {
	divergence := (1 - q) * (math.Log1p(-q) - math.Log1p(-p))
	if q > 0 {
		divergence += q * math.Log(q/p)
	}
	return divergence
}

// bisect returns the least error rate above low that is not plausible, or 1. Only small rates may be plausible.
func bisect(low float64, plausible func(rate float64) bool) float64 {
	high := 1.0
	for {
		middle := (low + high) / 2
		if middle <= low || middle >= high {
			return high
		}
		if plausible(middle) {
			low = middle
		} else {
			high = middle
		}
	}
}
