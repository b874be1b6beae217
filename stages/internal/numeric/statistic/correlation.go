// Package statistic holds the statistics that gonum lacks: rank correlations with ties and their intervals,
// order statistics, histograms, and the fit and test of an extreme-value law. What is undefined is NaN.
// Start at Ranking.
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

// Spearman is the correlation of ranks, where ties have their mean rank.
func Spearman(x, y Ranking) float64 { return Pearson(x.MeanRanks(), y.MeanRanks()) }

// A Ranking is a sample in sorted order. Sorting is most of the work of a rank correlation, so it is done once.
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

// ties yields, for each distinct value from the least up, the count of smaller values and its own positions.
func (r Ranking) ties(yield func(below int, positions []int) bool) {
	start := 0
	for _, end := range r.ends {
		if !yield(start, r.order[start:end]) {
			return
		}
		start = end
	}
}

// MeanRanks gives the least value rank 1, and tied values the mean of their ranks.
func (r Ranking) MeanRanks() []float64 {
	ranks := make([]float64, len(r.order))
	for below, positions := range r.ties {
		for _, at := range positions {
			ranks[at] = float64(below) + float64(len(positions)+1)/2
		}
	}
	return ranks
}

// levels gives each value the number of distinct values below it.
func (r Ranking) levels() []int {
	levels := make([]int, len(r.order))
	level := 0
	for _, positions := range r.ties {
		for _, at := range positions {
			levels[at] = level
		}
		level++
	}
	return levels
}
