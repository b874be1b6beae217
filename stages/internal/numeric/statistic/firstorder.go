package statistic

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// heavyShare is the share of τ's variance from which a point is too large for the central limit theorem.
const heavyShare = 0.01

// firstOrderTaus draws resamples in a time that does not grow with the number of points.
//
// A point that is drawn w times moves each count by w − 1 times its own, to first order. The points that each
// move τ little add up to a normal variable. The others, such as the few rows in which a rare flag is set, are
// drawn one by one. There are at most 1/heavyShare of them.
func firstOrderTaus(byPoint []pairCounts, resamples int, rng *rand.Rand) []float64 {
	whole := total(byPoint)
	heavy, lightDeviation := splitByInfluence(byPoint, whole)
	draws := distuv.Poisson{Lambda: 1, Src: rng} // how often one of many points is drawn
	taus := make([]float64, 0, resamples)
	for range resamples {
		counts := whole
		for _, ofPoint := range heavy {
			counts = counts.plus(draws.Rand()-1, ofPoint)
		}
		if counts.untiedX > 0 && counts.untiedY > 0 {
			tau := counts.tau() + lightDeviation*rng.NormFloat64()
			taus = append(taus, max(-1, min(1, tau)))
		}
	}
	return taus
}

// splitByInfluence returns the points that move τ much, and the standard deviation that the others give it.
func splitByInfluence(byPoint []pairCounts, whole pairCounts) (heavy []pairCounts, lightDeviation float64) {
	tau := whole.tau()
	scale := math.Sqrt(whole.untiedX * whole.untiedY)
	squaredInfluence := func(ofPoint pairCounts) float64 {
		derivative := ofPoint.excess/scale - tau/2*(ofPoint.untiedX/whole.untiedX+ofPoint.untiedY/whole.untiedY)
		return derivative * derivative
	}
	variance := 0.0
	for _, ofPoint := range byPoint {
		variance += squaredInfluence(ofPoint)
	}
	lightVariance := 0.0
	for _, ofPoint := range byPoint {
		own := squaredInfluence(ofPoint)
		if own > heavyShare*variance {
			heavy = append(heavy, ofPoint)
		} else {
			lightVariance += own
		}
	}
	return heavy, math.Sqrt(lightVariance)
}
