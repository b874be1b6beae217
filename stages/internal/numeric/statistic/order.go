package statistic

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Order lists the positions of the values from the least up, equal ones as they come. None may be NaN.
func Order(values []float64) []int {
	// Whole numbers sort twice as fast as pairs. So each value gives up its last bits to its position.
	positionMask := uint64(1)<<bits.Len(uint(len(values))) - 1
	keys := make([]uint64, len(values))
	for i, x := range values {
		keys[i] = orderedBits(x)&^positionMask | uint64(i)
	}
	slices.Sort(keys)
	order := make([]int, len(values))
	for i, key := range keys {
		order[i] = int(key & positionMask)
	}
	// Values that differ only in those bits are now neighbours, and are sorted by all of them.
	byValue := func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) }
	start := 0
	for i, key := range keys {
		if i+1 == len(keys) || keys[i+1]&^positionMask != key&^positionMask {
			slices.SortFunc(order[start:i+1], byValue)
			start = i + 1
		}
	}
	return order
}

// orderedBits maps numbers to whole numbers in the same order.
func orderedBits(x float64) uint64 {
	if x < 0 {
		return ^math.Float64bits(x)
	}
	return math.Float64bits(x) | 1<<63 // −0 has that bit already.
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
	upper := nth(values, len(values)/2)
	lower := slices.Max(values[:(len(values)+1)/2])
	return (lower+upper)/2 + 0 // Adding zero turns −0 into 0.
}

// nth returns the value that sorting would put at an index. It moves it there, with no larger value before it.
func nth(values []float64, index int) float64 {
	low, high := 0, len(values)
	for high-low > 1 {
		pivot := values[low+rand.IntN(high-low)] // The choice decides only how long this takes.
		below := low + toFront(values[low:high], pivot)
		if index < below {
			high = below
			continue
		}
		pastEqual := below + toFront(values[below:high], math.Nextafter(pivot, math.Inf(1)))
		if index < pastEqual || pastEqual == below { // The second holds if the pivot is +Inf.
			break
		}
		low = pastEqual
	}
	return values[index]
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
