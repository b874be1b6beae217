// Package statistic holds the statistics that gonum lacks. What is undefined is NaN.
package statistic

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Pearson is the linear correlation.
func Pearson(x, y []float64) float64 {
	if len(x) < 2 || floats.Min(x) == floats.Max(x) || floats.Min(y) == floats.Max(y) {
		return math.NaN()
	}
	return max(-1, min(1, stat.Correlation(x, y, nil)))
}

// A Ranking is a sample in sorted order. Sorting is most of the work of a rank correlation, so they share it.
type Ranking struct {
	order []int // the positions, from the least value up
	ends  []int // in order, of each run of equal values
}

// Rank sorts a sample, which must have no NaN.
func Rank(values []float64) Ranking {
	r := Ranking{order: Order(values), ends: make([]int, 0, len(values))}
	sorted := Arranged(values, r.order)
	for i, x := range sorted {
		if i+1 == len(sorted) || sorted[i+1] != x {
			r.ends = append(r.ends, i+1)
		}
	}
	return r
}

// eachTie visits the positions of each distinct value, from the least up, with the count of smaller values.
func (r Ranking) eachTie(visit func(below int, positions []int)) {
	start := 0
	for _, end := range r.ends {
		visit(start, r.order[start:end])
		start = end
	}
}

// meanRanks gives tied values the mean of their ranks.
func (r Ranking) meanRanks() []float64 {
	ranks := make([]float64, len(r.order))
	r.eachTie(func(below int, positions []int) {
		for _, at := range positions {
			ranks[at] = float64(below) + float64(len(positions))/2
		}
	})
	return ranks
}

// untiedPairs counts the pairs of values that differ.
func (r Ranking) untiedPairs() (pairs float64) {
	r.eachTie(func(below int, positions []int) { pairs += float64(below) * float64(len(positions)) })
	return pairs
}

// Spearman is the correlation of ranks, where ties share their mean rank.
func Spearman(x, y Ranking) float64 { return Pearson(x.meanRanks(), y.meanRanks()) }

// Kendall is τ-b, in O(n log n). It takes the points by rising x, and compares each y with those at a smaller x.
func Kendall(x, y Ranking) float64 {
	ranks := make([]int, len(y.order))
	y.eachTie(func(below int, positions []int) {
		for _, at := range positions {
			ranks[at] = below
		}
	})
	ranks = Arranged(ranks, x.order)
	seen := make(fenwick, len(ranks)+1)
	excess := 0 // of concordant pairs over discordant ones
	x.eachTie(func(earlier int, positions []int) {
		tied := ranks[earlier : earlier+len(positions)]
		for _, rank := range tied {
			smaller, larger := seen.below(rank), earlier-seen.below(rank+1)
			excess += smaller - larger
		}
		for _, rank := range tied {
			seen.add(rank)
		}
	})
	return float64(excess) / math.Sqrt(x.untiedPairs()*y.untiedPairs())
}

// A fenwick tree counts ranks. Element i covers as many ranks below i as its lowest set bit says.
type fenwick []int32

func (f fenwick) add(rank int) {
	for i := rank + 1; i < len(f); i += i & -i {
		f[i]++
	}
}

func (f fenwick) below(rank int) (count int) {
	for i := rank; i > 0; i &= i - 1 {
		count += int(f[i])
	}
	return count
}
