// Package statistic holds the statistics that gonum lacks. What is undefined is NaN.
package statistic

import (
	"math"
	"slices"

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

// Spearman is the correlation of ranks, where ties share their mean rank.
func Spearman(x, y []float64) float64 { return Pearson(ranks(x), ranks(y)) }

func ranks(x []float64) []float64 {
	ranked, order := make([]float64, len(x)), Order(x)
	sorted := Arranged(x, order)
	runs(len(x), func(i, j int) bool { return sorted[i] == sorted[j] }, func(from, to int) {
		for _, at := range order[from:to] {
			ranked[at] = float64(from+to) / 2
		}
	})
	return ranked
}

// Kendall is τ-b, in O(n log n): with the points sorted by x and then y, the discordant pairs are the inversions of y.
func Kendall(x, y []float64) float64 {
	order, n := Order(x), len(x)
	x, y = Arranged(x, order), Arranged(y, order)
	tied := func(equal func(i, j int) bool) (pairs float64) {
		runs(n, equal, func(from, to int) { pairs += float64(to-from) * float64(to-from-1) / 2 })
		return pairs
	}
	sameX, sameY := func(i, j int) bool { return x[i] == x[j] }, func(i, j int) bool { return y[i] == y[j] }
	runs(n, sameX, func(from, to int) { slices.Sort(y[from:to]) })
	all, inX, inBoth := float64(n)*float64(n-1)/2, tied(sameX), tied(func(i, j int) bool { return sameX(i, j) && sameY(i, j) })
	discordant := sortCountingInversions(y, make([]float64, n/2))
	inY := tied(sameY)
	return (all - inX - inY + inBoth - 2*discordant) / math.Sqrt((all-inX)*(all-inY))
}

func sortCountingInversions(values, spare []float64) (inversions float64) {
	half := len(values) / 2
	if half == 0 {
		return 0
	}
	inversions = sortCountingInversions(values[:half], spare) + sortCountingInversions(values[half:], spare)
	left, right := append(spare[:0], values[:half]...), values[half:]
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && right[0] < left[0] {
			values[i], right, inversions = right[0], right[1:], inversions+float64(len(left))
		} else {
			values[i], left = left[0], left[1:]
		}
	}
	return inversions
}
