package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// settledSteps is how many steps in a row must leave the estimate as it is.
	settledSteps = 4
	// mostSteps serves a convolution, whose top singular values crowd together. By then the estimate is within 1e-4.
	mostSteps = 300
)

// norm is the largest singular value, by the Lanczos method on WᵀW. A full SVD would be cubic in the width.
func (o operator) norm() float64 {
	rng, next, image := data.Random("lanczos", 0, 0), make([]float64, o.cols), make([]float64, o.rows)
	for i := range next {
		next[i] = rng.NormFloat64()
	}
	var basis [][]float64
	var diagonal, beside []float64
	top, length, settled := 0.0, floats.Norm(next, 2), 0
	for {
		v := floats.ScaleTo(make([]float64, o.cols), 1/length, next)
		basis = append(basis, v)
		o.times(image, v)
		o.back(image, next)
		diagonal = append(diagonal, linalg.Dot(next, v))
		for _, earlier := range slices.Backward(basis) {
			linalg.Axpy(next, earlier, -linalg.Dot(next, earlier))
		}
		values := slices.Clone(diagonal)
		gonum.Implementation{}.Dsterf(len(values), values, slices.Clone(beside))
		settled++
		if values[len(values)-1] > top*(1+1e-13) {
			settled = 0
		}
		top, length = values[len(values)-1], floats.Norm(next, 2)
		if settled == settledSteps || length <= 1e-13*top || len(basis) > min(o.rows, o.cols-1, mostSteps) {
			return math.Sqrt(top)
		}
		beside = append(beside, length)
	}
}
