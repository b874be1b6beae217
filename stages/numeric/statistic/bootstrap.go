package statistic

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// tail is the share of the resamples that a 95% interval leaves out on each side.
	tail = 0.025
	// fewestPoints is the least that can give an interval. Of four unrelated points, 8% are in perfect order,
	// and all their resamples then agree.
	fewestPoints = 5
	// mostRecounted is the largest sample whose resamples are counted afresh. Above it, the first-order form
	// finds the ends to a few hundredths of the interval's width, as a thousand resamples do.
	mostRecounted = 200
	// heavyShare is the part of τ's variance from which a point is too large for the central limit theorem.
	heavyShare = 0.01
)

// KendallInterval is τ-b with its 95% percentile bootstrap interval. Resamples that have no τ are left out.
func KendallInterval(x, y Ranking, resamples int, rng *rand.Rand) (tau, low, high float64) {
	points := newScatter(x, y)
	n := len(points.levels)
	if resamples == 0 || n < fewestPoints {
		return points.count(nil).tau(), math.NaN(), math.NaN()
	}
	var resample func(*rand.Rand) float64
	if n <= mostRecounted {
		tau, resample = points.count(nil).tau(), points.resampler()
	} else {
		tau, resample = points.firstOrderResampler()
	}
	if math.IsNaN(tau) {
		return tau, tau, tau
	}
	low, high = percentiles(resample, resamples, rng)
	return tau, low, high
}

func percentiles(resample func(*rand.Rand) float64, resamples int, rng *rand.Rand) (low, high float64) {
	taus := make([]float64, 0, resamples)
	for range resamples {
		if tau := resample(rng); !math.IsNaN(tau) {
			taus = append(taus, tau)
		}
	}
	if len(taus) == 0 {
		return math.NaN(), math.NaN()
	}
	outside := int(tail * float64(len(taus)))
	return nth(taus, outside), nth(taus, len(taus)-1-outside)
}

// resampler draws n of the n points with replacement, and counts their pairs in O(n log n).
func (s *scatter) resampler() func(*rand.Rand) float64 {
	weights := make([]int32, len(s.levels))
	return func(rng *rand.Rand) float64 {
		clear(weights)
		for range weights {
			weights[rng.IntN(len(weights))]++
		}
		return s.count(weights).tau()
	}
}

// firstOrderResampler returns τ, and draws resamples in a time that does not grow with n.
//
// A point that is drawn w times moves each count by w − 1 times its share, to first order. The points that each
// move τ little add up to a normal variable. The others, such as the few rows in which a rare flag is set, are
// drawn one by one. There are at most 1/heavyShare of them.
func (s *scatter) firstOrderResampler() (tau float64, resample func(*rand.Rand) float64) {
	shares := s.shares()
	var whole pairCounts
	for _, share := range shares {
		whole = whole.plus(0.5, share)
	}
	tau = whole.tau()
	scale := math.Sqrt(whole.untiedX * whole.untiedY)
	squaredInfluence := func(share pairCounts) float64 {
		influence := share.excess/scale - tau/2*(share.untiedX/whole.untiedX+share.untiedY/whole.untiedY)
		return influence * influence
	}
	variance := 0.0
	for _, share := range shares {
		variance += squaredInfluence(share)
	}

	var heavy []pairCounts
	lightVariance := 0.0
	for _, share := range shares {
		if own := squaredInfluence(share); own > heavyShare*variance {
			heavy = append(heavy, share)
		} else {
			lightVariance += own
		}
	}
	return tau, func(rng *rand.Rand) float64 {
		counts := whole
		draws := distuv.Poisson{Lambda: 1, Src: rng} // how often one of many points is drawn
		for _, share := range heavy {
			counts = counts.plus(draws.Rand()-1, share)
		}
		if counts.untiedX <= 0 || counts.untiedY <= 0 {
			return math.NaN()
		}
		return max(-1, min(1, counts.tau()+math.Sqrt(lightVariance)*rng.NormFloat64()))
	}
}

func (p pairCounts) plus(times float64, q pairCounts) pairCounts {
	return pairCounts{p.excess + times*q.excess, p.untiedX + times*q.untiedX, p.untiedY + times*q.untiedY}
}
