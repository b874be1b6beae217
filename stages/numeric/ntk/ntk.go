// Package ntk computes the neural tangent kernel of an infinitely wide MLP.
package ntk

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
)

type matrix = linalg.Matrix[float64]

// Bytes estimates the memory that Kernel and LabelNorm take on n rows.
func Bytes(n, width int) int64 {
	return linalg.Bytes[float64](n * (2*n + width + 2*(terms+gridPoints)))
}

// Kernel returns Θ on the rows of x. With Σ = x·xᵀ/d it starts at Σ + [bias], and each
// further layer sets Θ to E[σσ] + [bias] + Θ∘E[σ′σ′] and Σ to E[σσ], under N(0, Σ).
func Kernel(par linalg.Parallel, a mlp.Architecture, x matrix) matrix {
	sigma := linalg.New[float64](x.Rows, x.Rows)
	linalg.Syrk(par, 1/float64(x.Cols), x, 0, sigma)
	theta := sigma.Clone()
	floats.AddConst(a.BiasTerm(), theta.Data)
	for range a.Depth() - 1 {
		deviations := deviations(sigma)
		expect := expectations(par, a, deviations)
		par.Chunks(x.Rows, 8, func(top, bottom int) { // these rows share each trip to memory for row j's series
			for j := range bottom {
				for i := max(top, j); i < bottom; i++ {
					s, t := &sigma.Row(i)[j], &theta.Row(i)[j]
					values, slopes := expect(i, j, correlation(*s, deviations[i]*deviations[j]))
					*s, *t = values, values+a.BiasTerm()+*t*slopes
				}
			}
		})
	}
	linalg.Mirror(par, theta)
	return theta
}

// FirstLayer returns the lower triangle of Arora et al.'s H = c·(π − arccos c)/2π, for the cosines c of the rows.
func FirstLayer(par linalg.Parallel, x matrix) matrix {
	h := linalg.New[float64](x.Rows, x.Rows)
	linalg.Syrk(par, 1, x, 0, h)
	lengths := deviations(h)
	par.For(x.Rows, func(i int) {
		for j, product := range h.Row(i)[:i+1] {
			c := correlation(product, lengths[i]*lengths[j])
			h.Row(i)[j] = c * (math.Pi - math.Acos(c)) / (2 * math.Pi)
		}
	})
	return h
}

func deviations(covariance matrix) []float64 {
	roots := make([]float64, covariance.Rows)
	for i := range roots {
		roots[i] = math.Sqrt(covariance.Row(i)[i])
	}
	return roots
}

// correlation rounds to ±1 from close by, where arccos would magnify the rounding of the covariance.
func correlation(covariance, deviations float64) float64 {
	if deviations == 0 {
		return 0
	}
	c := covariance / deviations
	if math.Abs(c) > 1-1e-14 {
		return math.Copysign(1, c)
	}
	return c
}

var errSingular = errors.New("the kernel matrix is too ill-conditioned to invert in float64: " +
	"some rows are zero, nearly equal or too many for their dimension")

// LabelNorm returns √(yᵀK⁻¹y) on the rows that the kernel tells apart. It does not exist if two others differ in y.
// It reads the kernel's lower triangle, and overwrites it.
func LabelNorm(par linalg.Parallel, kernel matrix, y []float64) (norm float64, exists bool, err error) {
	var distinct []int
	for i := range y {
		row := kernel.Row(i)
		twin := slices.IndexFunc(distinct, func(j int) bool {
			return math.Abs(row[i]-row[j]) <= 1e-13*row[i] && row[i]+kernel.Row(j)[j]-2*row[j] <= 1e-13*row[i]
		})
		if twin < 0 {
			distinct = append(distinct, i)
		} else if y[distinct[twin]] != y[i] {
			return 0, false, nil
		}
	}
	factor, labels, largest := kernel.Block(0, len(distinct), 0, len(distinct)), make([]float64, len(distinct)), 0.0
	for a, i := range distinct {
		from, to := kernel.Row(i), factor.Row(a)
		labels[a], largest = y[i], max(largest, from[i])
		for b, j := range distinct[:a+1] {
			to[b] = from[j]
		}
	}
	if !linalg.Cholesky(par, factor) {
		return 0, false, errSingular
	}
	solution := slices.Clone(labels)
	linalg.CholeskySolve(factor, solution)
	// Errors of ε in the entries move yᵀK⁻¹y by about ε‖K⁻¹y‖².
	square := floats.Dot(labels, solution)
	if !(1e-14*largest*floats.Dot(solution, solution) < 1e-3*square) {
		return 0, false, errSingular
	}
	return math.Sqrt(square), true, nil
}
