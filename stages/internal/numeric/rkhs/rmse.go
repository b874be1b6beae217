package rkhs

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// RMSE is the root of the sum of the mean squared errors in the columns from left to right.
// Each is over the rows in which neither side is NaN. It is nil if there is no such cell.
func RMSE(predicted, truth matrix, left, right int) *float64 {
	var each []float64
	for m := left; m < right; m++ {
		var misses []float64
		for i := range truth.Rows {
			miss := predicted.Row(i)[m] - truth.Row(i)[m]
			if !math.IsNaN(miss) {
				misses = append(misses, miss)
			}
		}
		if misses != nil {
			each = append(each, floats.Norm(misses, 2)/math.Sqrt(float64(len(misses))))
		}
	}
	if each == nil {
		return nil
	}
	return new(floats.Norm(each, 2))
}
