package statistic

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Order lists the positions of the values from the least up, equal ones as they come. None may be NaN.
func Order(values []float64) []int {
	type entry struct {
		value    float64
		position int
	}
	entries := make([]entry, len(values))
	for i, x := range values {
		entries[i] = entry{x, i}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.value < b.value:
			return -1
		case a.value > b.value:
			return 1
		}
		return a.position - b.position
	})
	order := make([]int, len(values))
	for i, e := range entries {
		order[i] = e.position
	}
	return order
}

// Arranged returns the values in the given order.
func Arranged[T any](values []T, order []int) []T {
	arranged := make([]T, len(order))
	for i, at := range order {
		arranged[i] = values[at]
	}
	return arranged
}

// Median takes linear time, and rearranges the values. There must be some.
func Median(values []float64) float64 {
	middle := len(values) / 2
	for low, high := 0, len(values); high-low > 1; {
		pivot := values[low+rand.IntN(high-low)] // which decides only how long it takes
		below := low + toFront(values[low:high], pivot)
		if middle < below {
			high = below
			continue
		}
		low = below + toFront(values[below:high], math.Nextafter(pivot, math.Inf(1))) // past those equal to the pivot
		if middle < low || low == below {
			break
		}
	}
	return (slices.Max(values[:(len(values)+1)/2])+values[middle])/2 + 0
}

// toFront moves the values below a limit to the front, and counts them. It has no branch for the data to decide.
func toFront(values []float64, limit float64) (count int) {
	for i, x := range values {
		values[i], values[count] = values[count], x
		step := 0
		if x < limit {
			step = 1
		}
		count += step
	}
	return count
}
