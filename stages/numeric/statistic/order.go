package statistic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Order lists the positions of the values from the least up, equal ones as they come. None may be NaN.
// It sorts by the leading half of their bits in three counting passes, and compares only where those agree.
func Order(values []float64) []int {
	keyed := make([]uint64, len(values)) // a value's leading bits, and then its position
	for i, x := range values {
		bits := math.Float64bits(x + 0)
		keyed[i] = (bits^(uint64(int64(bits)>>63)|1<<63))>>32<<32 | uint64(i)
	}
	if len(values) < 1000 {
		slices.Sort(keyed)
	} else if !slices.IsSorted(keyed) {
		spare := make([]uint64, len(keyed))
		for shift := 32; shift < 64; shift += digitBits {
			sortByDigit(spare, keyed, shift)
			keyed, spare = spare, keyed
		}
	}
	order := make([]int, len(values))
	for i, key := range keyed {
		order[i] = int(uint32(key))
	}
	runs(len(order), func(i, j int) bool { return keyed[i]>>32 == keyed[j]>>32 }, func(from, to int) {
		if to-from > 1 {
			slices.SortFunc(order[from:to], func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
		}
	})
	return order
}

const digitBits = 11

func sortByDigit(sorted, keys []uint64, shift int) {
	var places [1 << digitBits]int
	for _, key := range keys {
		places[key>>shift%(1<<digitBits)]++
	}
	before := 0
	for digit, count := range places {
		places[digit], before = before, before+count
	}
	for _, key := range keys {
		place := &places[key>>shift%(1<<digitBits)]
		sorted[*place] = key
		*place++
	}
}

// Arranged returns the values in the given order.
func Arranged[T any](values []T, order []int) []T {
	arranged := make([]T, len(order))
	for i, at := range order {
		arranged[i] = values[at]
	}
	return arranged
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

// Median takes linear time, and rearranges the values. There must be some.
func Median(values []float64) float64 {
	middle := len(values) / 2
	for low, high := 0, len(values); high-low > 1; {
		pivot := values[low+rand.IntN(high-low)] // which decides only how long it takes
		below := low + toFront(values[low:high], pivot)
		if middle < below {
			high = below
		} else if low = below + toFront(values[below:high], math.Nextafter(pivot, math.Inf(1))); middle < low || low == below {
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
