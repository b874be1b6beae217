package statistic

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Histogram is bins of equal width.
type Histogram struct {
	Low, High float64
	Count     int
}

// mostBins is about as many bars as a figure can tell apart.
const mostBins = 100

// Bins is a number of bins that suits n values, by Rice's rule.
func Bins(n int) int {
	rice := int(math.Ceil(2 * math.Cbrt(float64(n))))
	return min(mostBins, max(1, rice))
}

// NewHistogram covers [low, high], or a little more if those are equal.
func NewHistogram(low, high float64, bins int) Histogram {
	if low == high {
		margin := max(0.5, math.Abs(low)/100) // Half a unit would be lost in the rounding of a huge value.
		low, high = low-margin, high+margin
	}
	return Histogram{low, high, bins}
}

// Width is that of a bin.
func (h Histogram) Width() float64 { return (h.High - h.Low) / float64(h.Count) }

// Bin is the bin of a value in range.
func (h Histogram) Bin(x float64) int { return max(0, min(h.Count-1, int((x-h.Low)/h.Width()))) }

// Counts counts the values in each bin.
func (h Histogram) Counts(values []float64) []float64 {
	counts := make([]float64, h.Count)
	for _, x := range values {
		counts[h.Bin(x)]++
	}
	return counts
}

// Densities scales the counts to an area of 1.
func (h Histogram) Densities(values []float64) []float64 {
	counts := h.Counts(values)
	floats.Scale(1/(h.Width()*float64(len(values))), counts)
	return counts
}
