package ntk

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
)

// An expectation gives E[σ(u)σ(v)] and E[σ′(u)σ′(v)] for the Gaussians of rows i and j, of correlation c.
type expectation func(i, j int, c float64) (values, slopes float64)

func expectations(par linalg.Parallel, a mlp.Architecture, deviations []float64) expectation {
	switch a.Activation {
	case mlp.Relu:
		return func(i, j int, c float64) (float64, float64) {
			both, angle := deviations[i]*deviations[j], math.Pi-math.Acos(c)
			if both == 0 {
				return 0, 0
			}
			return both * (math.Sqrt(1-c*c) + angle*c) / (2 * math.Pi), angle / (2 * math.Pi)
		}
	case mlp.Erf:
		return func(i, j int, c float64) (float64, float64) {
			s, t := deviations[i], deviations[j]
			twice, widths := 2*c*s*t, (1+2*s*s)*(1+2*t*t)
			return 2 / math.Pi * math.Asin(twice/math.Sqrt(widths)), 4 / math.Pi / math.Sqrt(widths-twice*twice)
		}
	}
	return bySeries(par, a, deviations)
}

// Mehler's formula turns each double integral into Σ a_k(i)·a_k(j)·c^k, over the Hermite
// coefficients of each row's own function. So quadrature is needed once a row, not once a pair.
const (
	terms      = 1024
	gridPoints = 2001
	gridEnd    = 12.0 // weighted Hermite functions are below e^(−z²/4)
)

func bySeries(par linalg.Parallel, a mlp.Architecture, deviations []float64) expectation {
	grid, weights := floats.Span(make([]float64, gridPoints), -gridEnd, gridEnd), make([]float64, gridPoints)
	hermite := linalg.New[float64](gridPoints, terms)
	for g, z := range grid { // the trapezoid rule converges geometrically on such integrands
		weights[g] = distuv.UnitNormal.Prob(z) * (grid[1] - grid[0])
		row := hermite.Row(g)
		row[0], row[1] = weights[g], weights[g]*z
		for k := 2; k < terms; k++ {
			row[k] = (z*row[k-1] - math.Sqrt(float64(k-1))*row[k-2]) / math.Sqrt(float64(k))
		}
	}
	values, slopes := linalg.New[float64](len(deviations), gridPoints), linalg.New[float64](len(deviations), gridPoints)
	par.For(len(deviations), func(i int) {
		linalg.Scale(values.Row(i), grid, deviations[i])
		mlp.Activate(a, values.Row(i), slopes.Row(i))
	})
	values, slopes = coefficients(par, values, hermite, weights), coefficients(par, slopes, hermite, weights)
	return func(i, j int, c float64) (float64, float64) {
		count := terms
		if size := math.Abs(c); size < 1 {
			count = min(terms, 1+int(math.Log(1e-16)/math.Log(size)))
		}
		count = (count + 1) &^ 1
		return series(values.Row(i)[:count], values.Row(j), slopes.Row(i), slopes.Row(j), c)
	}
}

// series is Σ a[k]·b[k]·c^k and Σ p[k]·q[k]·c^k, for an even number of terms. The four sums of odd and even terms need not wait for each other.
func series(a, b, p, q []float64, c float64) (first, second float64) {
	var firstOdd, secondOdd float64
	b, p, q = b[:len(a)], p[:len(a)], q[:len(a)]
	for k, square := len(a)-1, c*c; k > 0; k -= 2 {
		first, firstOdd = first*square+a[k-1]*b[k-1], firstOdd*square+a[k]*b[k]
		second, secondOdd = second*square+p[k-1]*q[k-1], secondOdd*square+p[k]*q[k]
	}
	return first + c*firstOdd, second + c*secondOdd
}

// coefficients expands each row of samples. The last coefficient stands for all that the others miss, so E[f²] is exact.
func coefficients(par linalg.Parallel, samples, hermite matrix, weights []float64) matrix {
	expanded := linalg.New[float64](samples.Rows, terms)
	linalg.Gemm(par, 1, samples, hermite, 0, expanded)
	par.For(samples.Rows, func(i int) {
		squares, kept := samples.Row(i), expanded.Row(i)[:terms-1]
		linalg.Mul(squares, squares, squares)
		expanded.Row(i)[terms-1] = math.Sqrt(max(0, linalg.Dot(squares, weights)-linalg.Dot(kept, kept)))
	})
	return expanded
}
