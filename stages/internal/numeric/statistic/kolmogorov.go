package statistic

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// The exact p-value takes powers of a matrix with 2·n·distance rows, which is quick below this n·distance.
	mostExactReach = 150
	// Past this n·distance², p is below 10⁻¹⁰, where rounding in the exact form would decide it.
	mostExactTail = 12
	// limitTerms is enough for Kolmogorov's series at any distance that reaches it.
	limitTerms = 100
)

// KolmogorovSmirnov returns the largest distance between the values' distribution and cdf, and its two-sided p-value.
func KolmogorovSmirnov(values []float64, cdf func(float64) float64) (distance, p float64) {
	n := float64(len(values))
	for i, x := range Arranged(values, Order(values)) {
		below := cdf(x)
		distance = max(distance, below-float64(i)/n, float64(i+1)/n-below)
	}
	if n*distance < mostExactReach && n*distance*distance < mostExactTail {
		return distance, max(0, 1-durbin(len(values), distance))
	}
	return distance, limitPValue(n, distance)
}

// limitPValue is Kolmogorov's limit 2 Σ (−1)ᵏ⁻¹ exp(−2k²z²), with Vrbik's correction of z for finite n.
func limitPValue(n, distance float64) (p float64) {
	z := math.Sqrt(n) * distance
	z += 1/(6*math.Sqrt(n)) + (z-1)/(4*n)
	for k := float64(limitTerms); k > 0; k-- {
		p = 2*math.Exp(-2*k*k*z*z) - p
	}
	return min(1, p)
}

// durbin is the exact chance that n values stay within d of their distribution.
// It is the middle entry of the nth power of Durbin's matrix, times n!/nⁿ.
func durbin(n int, d float64) float64 {
	k := int(float64(n)*d) + 1
	square := durbinMatrix(2*k-1, float64(k)-float64(n)*d)
	middleRow := linalg.New[float64](1, square.Cols)
	middleRow.Data[k-1] = 1
	for left := n; left > 0; left /= 2 { // This takes the power by repeated squaring.
		if left%2 == 1 {
			middleRow = product(middleRow, square)
		}
		square = product(square, square)
	}
	logFactorial, _ := math.Lgamma(float64(n + 1))
	return middleRow.Data[k-1] * math.Exp(logFactorial+float64(n)*(1-math.Log(float64(n))))
}

// durbinMatrix is divided by e, which keeps its powers near 1. Here h is what n·d lacks of the next whole number.
func durbinMatrix(size int, h float64) linalg.Matrix[float64] {
	matrix := linalg.New[float64](size, size)
	for i := range size {
		for j := range min(size, i+2) {
			order := float64(i - j + 1)
			entry := 1.0
			if j == 0 {
				entry -= math.Pow(h, order)
			}
			if i == size-1 {
				entry -= math.Pow(h, order)
			}
			if j == 0 && i == size-1 {
				entry += math.Pow(max(0, 2*h-1), order)
			}
			matrix.Row(i)[j] = entry / math.Gamma(order+1) / math.E
		}
	}
	return matrix
}

func product(a, b linalg.Matrix[float64]) linalg.Matrix[float64] {
	c := linalg.New[float64](a.Rows, b.Cols)
	linalg.Gemm(nil, 1, a, b, 0, c)
	return c
}
