package statistic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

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
)

// A Bootstrap gives intervals for many samples, on any number of goroutines.
// A sample's interval does not depend on the others.
type Bootstrap struct {
	Resamples, Seed int

	weights sync.Map // Small samples of one size have the same draws, which cost more than their counts.
}

// Kendall is τ-b with its 95% percentile interval. Resamples that have no τ are left out.
func (b *Bootstrap) Kendall(x, y Ranking) (tau, low, high float64) {
	byPoint := countsByPoint(x, y)
	tau = total(byPoint).tau()
	n := len(byPoint)
	if b.Resamples == 0 || n < fewestPoints || math.IsNaN(tau) {
		return tau, math.NaN(), math.NaN()
	}
	if n <= mostRecounted {
		low, high = percentiles(recountedTaus(x, y, b.weightsOf(n)))
	} else {
		low, high = percentiles(firstOrderTaus(byPoint, b.Resamples, b.random(n)))
	}
	return tau, low, high
}

func (b *Bootstrap) random(n int) *rand.Rand { return data.Random("bootstrap", b.Seed, n) }

// percentiles returns the ends of the interval. It leaves out NaN, and rearranges the rest.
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
	stored, _ := b.weights.LoadOrStore(n, draw)
	return stored.(func() linalg.Matrix[float32])()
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
