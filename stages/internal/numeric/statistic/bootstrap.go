package statistic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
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

// A Bootstrap gives intervals for many samples, on any number of goroutines.
// A sample's interval does not depend on the others.
type Bootstrap struct {
	Resamples, Seed int

	weights sync.Map // Small samples of one size share their draws, which cost more than their counts.
}

// Kendall is τ-b with its 95% percentile interval. Resamples that have no τ are left out.
func (b *Bootstrap) Kendall(x, y Ranking) (tau, low, high float64) {
	shares := pairShares(x, y)
	tau = total(shares).tau()
	var taus []float64
	switch n := len(shares); {
	case b.Resamples == 0 || n < fewestPoints || math.IsNaN(tau):
	case n <= mostRecounted:
		taus = recountedTaus(x, y, b.weightsOf(n))
	default:
		taus = firstOrderTaus(shares, b.Resamples, b.random(n))
	}
	low, high = percentiles(taus)
	return tau, low, high
}

func (b *Bootstrap) random(n int) *rand.Rand { return data.Random("bootstrap", b.Seed, n) }

func percentiles(taus []float64) (low, high float64) {
	taus = slices.DeleteFunc(taus, math.IsNaN)
	if len(taus) == 0 {
		return math.NaN(), math.NaN()
	}
	outside := int(tail * float64(len(taus)))
	return nth(taus, outside), nth(taus, len(taus)-1-outside)
}

// weightsOf returns how often each of n points (a row) is drawn in each resample (a column).
func (b *Bootstrap) weightsOf(n int) linalg.Matrix[float32] {
	draw := sync.OnceValue(func() linalg.Matrix[float32] {
		rng := b.random(n)
		weights := linalg.New[float32](n, b.Resamples)
		for resample := range b.Resamples {
			for range n {
				weights.Row(rng.IntN(n))[resample]++
			}
		}
		return weights
	})
	shared, _ := b.weights.LoadOrStore(n, draw)
	return shared.(func() linalg.Matrix[float32])()
}

// recountedTaus returns the τ of each column of weights. A pair counts by the product of its points' weights,
// so one matrix product serves all the resamples. Every sum is a whole number below n², which float32 holds exactly.
func recountedTaus(x, y Ranking, weights linalg.Matrix[float32]) []float64 {
	levelsX, levelsY := x.levels(), y.levels()
	n := len(levelsX)
	signs := linalg.New[float32](n, n)
	for i := range n {
		for j := range i {
			signs.Row(i)[j] = float32(cmp.Compare(levelsX[i], levelsX[j]) * cmp.Compare(levelsY[i], levelsY[j]))
		}
	}
	balances := linalg.New[float32](n, weights.Cols)
	linalg.Gemm(nil, 1, signs, weights, 0, balances)
	excess := make([]float32, weights.Cols)
	for i := range n {
		linalg.MulAdd(excess, weights.Row(i), balances.Row(i), 0)
	}

	untiedX, untiedY := untiedPairs(x, weights), untiedPairs(y, weights)
	taus := make([]float64, weights.Cols)
	for i := range taus {
		taus[i] = pairCounts{float64(excess[i]), float64(untiedX[i]), float64(untiedY[i])}.tau()
	}
	return taus
}

// untiedPairs counts the pairs of values that differ, for each column of weights.
func untiedPairs(r Ranking, weights linalg.Matrix[float32]) []float32 {
	pairs := make([]float32, weights.Cols)
	smaller := make([]float32, weights.Cols)
	for _, tied := range r.ties {
		for _, point := range tied {
			linalg.MulAdd(pairs, weights.Row(point), smaller, 0)
		}
		for _, point := range tied {
			linalg.Axpy(smaller, weights.Row(point), 1)
		}
	}
	return pairs
}

// firstOrderTaus draws resamples in a time that does not grow with the number of points.
//
// A point that is drawn w times moves each count by w − 1 times its share, to first order. The points that each
// move τ little add up to a normal variable. The others, such as the few rows in which a rare flag is set, are
// drawn one by one. There are at most 1/heavyShare of them.
func firstOrderTaus(shares []pairCounts, resamples int, rng *rand.Rand) []float64 {
	whole := total(shares)
	heavy, lightDeviation := splitByInfluence(shares, whole)
	draws := distuv.Poisson{Lambda: 1, Src: rng} // how often one of many points is drawn
	taus := make([]float64, 0, resamples)
	for range resamples {
		counts := whole
		for _, share := range heavy {
			counts = counts.plus(draws.Rand()-1, share)
		}
		if counts.untiedX > 0 && counts.untiedY > 0 {
			tau := counts.tau() + lightDeviation*rng.NormFloat64()
			taus = append(taus, max(-1, min(1, tau)))
		}
	}
	return taus
}

// splitByInfluence returns the points that move τ much, and the standard deviation that the others give it.
func splitByInfluence(shares []pairCounts, whole pairCounts) (heavy []pairCounts, lightDeviation float64) {
	tau, scale := whole.tau(), math.Sqrt(whole.untiedX*whole.untiedY)
	squaredInfluence := func(share pairCounts) float64 {
		derivative := share.excess/scale - tau/2*(share.untiedX/whole.untiedX+share.untiedY/whole.untiedY)
		return derivative * derivative
	}
	variance := 0.0
	for _, share := range shares {
		variance += squaredInfluence(share)
	}
	lightVariance := 0.0
	for _, share := range shares {
		if own := squaredInfluence(share); own > heavyShare*variance {
			heavy = append(heavy, share)
		} else {
			lightVariance += own
		}
	}
	return heavy, math.Sqrt(lightVariance)
}
