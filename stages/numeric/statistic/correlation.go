// Package statistic holds the statistics that gonum lacks. What is undefined is NaN.
package statistic

import (
	"cmp"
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

type point struct{ x, y float64 }

func sorted(x, y []float64) []point {
	points := make([]point, len(x))
	for i := range points {
		points[i] = point{x[i], y[i]}
	}
	slices.SortFunc(points, func(a, b point) int {
		if a.x != b.x {
			return cmp.Compare(a.x, b.x)
		}
		return cmp.Compare(a.y, b.y)
	})
	return points
}

// runs visits each longest range of indices below n whose members are equal.
func runs(n int, equal func(i, j int) bool, visit func(from, to int)) {
	for from, to := 0, 1; from < n; to++ {
		if to == n || !equal(from, to) {
			visit(from, to)
			from = to
		}
	}
}

func ranks(x []float64) []float64 {
	ranked := make([]float64, len(x))
	for i := range ranked {
		ranked[i] = float64(i)
	}
	points := sorted(x, ranked)
	runs(len(x), func(i, j int) bool { return points[i].x == points[j].x }, func(from, to int) {
		for _, p := range points[from:to] {
			ranked[int(p.y)] = float64(from+to) / 2
		}
	})
	return ranked
}

// Kendall is τ-b, in O(n log n): with the points sorted by x, the discordant pairs are the inversions of y.
func Kendall(x, y []float64) float64 {
	points, n := sorted(x, y), len(x)
	tied := func(equal func(i, j int) bool) (pairs float64) {
		runs(n, equal, func(from, to int) { pairs += float64(to-from) * float64(to-from-1) / 2 })
		return pairs
	}
	ys := make([]float64, n)
	for i, p := range points {
		ys[i] = p.y
	}
	discordant := sortCountingInversions(ys, make([]float64, n))
	all := tied(func(int, int) bool { return true })
	inX, inY := tied(func(i, j int) bool { return points[i].x == points[j].x }), tied(func(i, j int) bool { return ys[i] == ys[j] })
	inBoth := tied(func(i, j int) bool { return points[i] == points[j] })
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
