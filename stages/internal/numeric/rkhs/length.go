package rkhs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// faint is a value of the kernel below which one row tells nothing of another.
const faint = 1e-4

// Isolates reports whether x has different rows, and the kernel is so short that no two of them see each other.
func (k Kernel) Isolates(x matrix) bool {
	var memory scratch
	defer memory.Release()
	u := stretched(x, k.factors(x.Cols))
	differences, squares := memory.Matrix(x.Rows, x.Cols), memory.Vector(x.Rows)
	nearest := math.Inf(1) // the least squared distance above zero so far
	for i := 1; i < x.Rows; i++ {
		u.subtract(u.Row(i), differences, squares[:i])
		for _, square := range squares[:i] {
			if square > 0 {
				nearest = min(nearest, square)
			}
		}
		strongest, _ := k.at(min(nearest, outOfSight))
		if strongest > faint {
			return false
		}
	}
	return !math.IsInf(nearest, 1)
}

// SuitableLengths returns a length for each column, at which typical rows see each other.
// It rests on quartiles where they differ, so that one wild cell does not decide it.
func SuitableLengths(x matrix) []float64 {
	columns := x.T().Clone()
	lengths := make([]float64, x.Cols)
	for m := range lengths {
		column := columns.Row(m)
		slices.Sort(column)
		width := stat.Quantile(0.75, stat.Empirical, column, nil) - stat.Quantile(0.25, stat.Empirical, column, nil)
		if width == 0 {
			width = floats.Max(column) - floats.Min(column)
		}
		if width == 0 {
			width = 1
		}
		lengths[m] = width * math.Sqrt(float64(x.Cols))
	}
	return lengths
}
