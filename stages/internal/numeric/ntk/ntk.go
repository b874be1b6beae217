// Package ntk computes the neural tangent kernel of an infinitely wide MLP, and the bounds that invert it.
// Start at Kernel.
package ntk

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

type matrix = linalg.Matrix[float64]

// Bytes estimates the memory that a bound takes on n rows.
func Bytes(n, width int) int64 {
	return linalg.Bytes[float64](n * (2*n + 3*width + 2*(terms+gridPoints)))
}

// rounding is the relative error of a kernel's entry, where nothing magnifies it.
const rounding = 1e-14

// Kernel returns Θ on the rows of x. With Σ = x·xᵀ/d it starts at Σ + [bias], and each
// further layer sets Θ to E[σσ] + [bias] + Θ∘E[σ′σ′] and Σ to E[σσ], under N(0, Σ).
// It also estimates the relative error of an entry.
func Kernel(par linalg.Parallel, a mlp.Architecture, x matrix) (theta matrix, noise float64) {
	sigma := linalg.New[float64](x.Rows, x.Rows)
	linalg.Syrk(par, 1/float64(x.Cols), x, 0, sigma)
	theta = sigma.Clone()
	floats.AddConst(a.BiasTerm(), theta.Data)
	rows := directionsOf(x)
	noises := make([]float64, x.Rows)
	for layer := range a.Depth() - 1 {
		variances := diagonal(sigma)
		expect, blur := expectations(par, a, variances)
		const together = 8 // Each trip to memory for row j's series serves so many rows.
		par.Chunks(x.Rows, together, func(top, bottom int) {
			for j := range bottom {
				for i := max(top, j); i < bottom; i++ {
					covariance := sigma.Row(i)[j]
					both := variances[i] * variances[j]
					g := gaussians{variances[i], variances[j], covariance, max(0, both-covariance*covariance)}
					switch {
					case i == j:
						g.determinant = 0
					case g.determinant >= nearlyParallel*both: // The difference has digits enough.
					case layer == 0:
						g.determinant = both * rows.squaredSine(i, j, g.covariance)
					default:
						noises[i] = max(noises[i], angleNoise(g.blurred(blur, blur)))
					}
					values, slopes := expect(i, j, g)
					sigma.Row(i)[j] = values
					theta.Row(i)[j] = values + a.BiasTerm() + theta.Row(i)[j]*slopes
				}
			}
		})
	}
	linalg.Mirror(par, theta)
	return theta, max(rounding, floats.Max(noises))
}

// angleNoise is the error that rounding the covariance leaves in the angle between two rows.
func angleNoise(g gaussians) float64 {
	epsilon := linalg.Epsilon[float64]()
	return epsilon / math.Sqrt(max(epsilon, g.determinant/(g.first*g.second)))
}

// firstLayer returns the lower triangle of Arora et al.'s H = c·(π − arccos c)/2π, for the cosines c of the rows.
func firstLayer(par linalg.Parallel, rows directions) matrix {
	h := linalg.New[float64](rows.Rows, rows.Rows)
	linalg.Syrk(par, 1, rows.matrix, 0, h)
	par.For(h.Rows, func(i int) {
		for j, c := range h.Row(i)[:i+1] {
			squaredSine := 1 - c*c
			if squaredSine < nearlyParallel {
				squaredSine = rows.squaredSine(i, j, c)
			}
			h.Row(i)[j] = c * math.Atan2(math.Sqrt(squaredSine), -c) / (2 * math.Pi)
		}
	})
	return h
}

func diagonal(m matrix) []float64 {
	entries := make([]float64, m.Rows)
	for i := range entries {
		entries[i] = m.Row(i)[i]
	}
	return entries
}

// directions are rows scaled to the length 1, or rows of zeros.
type directions struct{ matrix }

// nearlyParallel is the squared sine below which a cosine has too few digits of the angle.
const nearlyParallel = 1e-3

func directionsOf(x matrix) directions {
	units := x.Clone()
	for i := range units.Rows {
		if length := floats.Norm(units.Row(i), 2); length > 0 {
			floats.Scale(1/length, units.Row(i))
		}
	}
	return directions{units}
}

// squaredSine finds the angle between two rows by subtraction. The sign of their product says which way they point.
func (d directions) squaredSine(i, j int, product float64) float64 {
	way := math.Copysign(1, product)
	other := d.Row(j)
	squaredChord := 0.0
	for m, u := range d.Row(i) {
		difference := u - way*other[m]
		squaredChord += difference * difference
	}
	return squaredChord * (1 - squaredChord/4)
}
