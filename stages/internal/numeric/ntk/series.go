package ntk

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An expansion is a shortcut past the mixture, for inputs of moderate size. Mehler's formula turns an expectation
// into Σ a_k(i)·a_k(j)·c^k, for the correlation c and the Hermite coefficients a of each row's own function.
// So quadrature is needed once a row, not once a pair.
type expansion struct {
	values, slopes matrix // a row of coefficients for each row
	// tails holds the share of a row's norm that lies beyond its coefficients. It is NaN where the grid is too coarse.
	tails []float64
}

const (
	// A row has so many Hermite coefficients, which a grid of about twice as many points resolves.
	terms      = 1024
	gridPoints = 2001
	gridEnd    = 12.0 // weighted Hermite functions are below e^(−z²/4)
	// widestVariance, in units of the activation's blur, is where its corner gets too sharp for the grid.
	widestVariance = 400
	// seriesError is the relative error allowed in a sum.
	seriesError = 1e-14
	// negligible is the power of the correlation at which a sum may stop.
	negligible = 1e-16
)

func expand(par linalg.Parallel, a mlp.Architecture, variances []float64, blur float64) expansion {
	grid := floats.Span(make([]float64, gridPoints), -gridEnd, gridEnd)
	weights := make([]float64, gridPoints)
	hermite := linalg.New[float64](gridPoints, terms)
	for g, z := range grid { // The trapezoid rule converges geometrically on such integrands.
		weights[g] = distuv.UnitNormal.Prob(z) * (grid[1] - grid[0])
		row := hermite.Row(g)
		row[0], row[1] = weights[g], weights[g]*z
		for k := 2; k < terms; k++ {
			row[k] = (z*row[k-1] - math.Sqrt(float64(k-1))*row[k-2]) / math.Sqrt(float64(k))
		}
	}
	if floats.Min(variances) <= widestVariance*blur {
		shortcut.Take(shortcut.HermiteSeries)
	}
	n := len(variances)
	values, slopes := linalg.New[float64](n, gridPoints), linalg.New[float64](n, gridPoints)
	par.For(n, func(i int) {
		linalg.Scale(values.Row(i), grid, math.Sqrt(variances[i]))
		nn.Activate(a.Activation, values.Row(i), slopes.Row(i))
	})
	e := expansion{linalg.New[float64](n, terms), linalg.New[float64](n, terms), make([]float64, n)}
	linalg.Gemm(par, 1, values, hermite, 0, e.values)
	linalg.Gemm(par, 1, slopes, hermite, 0, e.slopes)
	par.For(n, func(i int) {
		e.tails[i] = max(tail(values.Row(i), weights, e.values.Row(i)), tail(slopes.Row(i), weights, e.slopes.Row(i)))
		if variances[i] > widestVariance*blur {
			e.tails[i] = math.NaN()
		}
	})
	return e
}

// tail compares the coefficients with E[f²], by Parseval's identity. It overwrites the samples of f.
func tail(samples, weights, coefficients []float64) float64 {
	linalg.Mul(samples, samples, samples)
	whole := linalg.Dot(samples, weights)
	if whole == 0 {
		return 0
	}
	return math.Sqrt(max(0, 1-linalg.Dot(coefficients, coefficients)/whole))
}

// sum reports false unless the terms that it leaves out are negligible.
func (e expansion) sum(i, j int, g gaussians) (values, slopes float64, ok bool) {
	c := 0.0
	if g.covariance != 0 {
		c = g.covariance / math.Sqrt(g.first*g.second)
	}
	count := terms
	missed := e.tails[i] * e.tails[j]
	decay := math.Log(min(1, math.Abs(c)))
	needed := math.Log(negligible) / decay
	if decay < 0 && needed < terms-2 {
		count = (int(needed) + 2) &^ 1 // the next even number
		missed *= negligible
	} else {
		missed *= math.Exp(terms * decay)
	}
	if !(missed <= seriesError) {
		return 0, 0, false
	}
	values, slopes = series(e.values.Row(i)[:count], e.values.Row(j), e.slopes.Row(i), e.slopes.Row(j), c)
	return values, slopes, true
}

// series is Σ a[k]·b[k]·c^k and Σ p[k]·q[k]·c^k, for an even number of terms.
// The four sums of odd and even terms need not wait for each other.
func series(a, b, p, q []float64, c float64) (first, second float64) {
	var firstOdd, secondOdd float64
	b, p, q = b[:len(a)], p[:len(a)], q[:len(a)]
	for k, square := len(a)-1, c*c; k > 0; k -= 2 {
		first, firstOdd = first*square+a[k-1]*b[k-1], firstOdd*square+a[k]*b[k]
		second, secondOdd = second*square+p[k-1]*q[k-1], secondOdd*square+p[k]*q[k]
	}
	return first + c*firstOdd, second + c*secondOdd
}
