// Package certificate computes bounds that hold with a stated probability. Start at ClopperPearson.
// Package pacbayes builds on its KLInverse.
package certificate

import "gonum.org/v1/gonum/mathext"

// ClopperPearson is the largest error rate at which k or fewer errors on m rows have a chance of delta, rounded up.
func ClopperPearson(k, m int, delta float64) float64 {
	if k == m {
		return 1
	}
	chanceAt := func(rate float64) float64 { return mathext.RegIncBeta(float64(m-k), float64(k+1), 1-rate) }
	return bisect(0, func(rate float64) bool { return chanceAt(rate) > delta })
}
