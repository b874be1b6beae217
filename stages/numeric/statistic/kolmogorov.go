package statistic

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// KolmogorovSmirnov returns the largest distance between the values' distribution and cdf, and its two-sided p-value.
func KolmogorovSmirnov(values []float64, cdf func(float64) float64) (distance, p float64) {
	n := float64(len(values))
	for i, x := range Arranged(values, Order(values)) {
		below := cdf(x)
		distance = max(distance, below-float64(i)/n, float64(i+1)/n-below)
	}
	if n*distance < 150 && n*distance*distance < 12 {
		return distance, max(0, 1-durbin(len(values), distance))
	}
	// Kolmogorov's limit, with Vrbik's correction for finite n.
	z := math.Sqrt(n) * distance
	z += 1/(6*math.Sqrt(n)) + (z-1)/(4*n)
	for k := 100.0; k > 0; k-- {
		p = 2*math.Exp(-2*k*k*z*z) - p
	}
	return distance, min(1, p)
}

// durbin is the exact chance that n values stay within d of their distribution: an entry of a matrix's nth power, times n!/nⁿ.
func durbin(n int, d float64) float64 {
	k := int(float64(n)*d) + 1
	size, h := 2*k-1, float64(k)-float64(n)*d
	step := linalg.New[float64](size, size)
	for i := range size {
		for j := range min(size, i+2) {
			order, entry := float64(i-j+1), 1.0
			if j == 0 {
				entry -= math.Pow(h, order)
			}
			if i == size-1 {
				entry -= math.Pow(h, order)
			}
			if j == 0 && i == size-1 {
				entry += math.Pow(max(0, 2*h-1), order)
			}
			step.Row(i)[j] = entry / math.Gamma(order+1) / math.E // which keeps the powers near 1
		}
	}
	power := linalg.New[float64](1, size)
	power.Data[k-1] = 1
	times := func(a, b linalg.Matrix[float64]) linalg.Matrix[float64] {
		c := linalg.New[float64](a.Rows, size)
		linalg.Gemm(nil, 1, a, b, 0, c)
		return c
	}
	for left := n; left > 0; left, step = left/2, times(step, step) {
		if left%2 == 1 {
			power = times(power, step)
		}
	}
	logFactorial, _ := math.Lgamma(float64(n + 1))
	return power.Data[k-1] * math.Exp(logFactorial+float64(n)*(1-math.Log(float64(n))))
}
