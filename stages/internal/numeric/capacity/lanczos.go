package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

const (
	// settledSteps is how many steps in a row must leave the estimate as it is.
	settledSteps = 4
	// mostSteps serves a convolution, whose top singular values crowd together. By then the estimate is within 1e-4.
	mostSteps = 300
)

// LargestEigenvalue is that of a symmetric matrix, by the Lanczos method from a random start. Times sets y to the
// matrix times x. The search ends when the estimate has stopped rising by a share tolerance of itself.
//
// Only two vectors of the basis are kept. The rest drift from orthogonal, which repeats eigenvalues
// that have been found but puts none above them (Paige, 1980).
func LargestEigenvalue(times func(y, x []float64), start []float64, tolerance float64) float64 {
	previous, current, next := make([]float64, len(start)), make([]float64, len(start)), slices.Clone(start)
	var diagonal, beside []float64
	top, length, settled := math.Inf(-1), linalg.Norm(next), 0
	for {
		previous, current, next = current, next, previous
		linalg.Scale(current, current, 1/length)
		times(next, current)
		linalg.Axpy(next, previous, -length)
		along := linalg.Dot(next, current)
		linalg.Axpy(next, current, -along)
		length = linalg.Norm(next)
		if math.IsNaN(length) || math.IsInf(length, 0) {
			return math.NaN()
		}

		diagonal = append(diagonal, along)
		values := slices.Clone(diagonal)
		gonum.Implementation{}.Dsterf(len(values), values, slices.Clone(beside))
		estimate := values[len(values)-1]
		negligible := tolerance * math.Abs(estimate)
		settled++
		if estimate-top > negligible {
			settled = 0
		}
		top = estimate
		if settled == settledSteps || length <= negligible || len(diagonal) > mostSteps {
			return top
		}
		beside = append(beside, length)
	}
}

// norm is the largest singular value, from the largest eigenvalue of WᵀW. A full SVD would be cubic in the width.
func (o operator) norm() float64 {
	const tolerance = 1e-13
	rng, start, image := data.Random("lanczos", 0, 0), make([]float64, o.cols), make([]float64, o.rows)
	for i := range start {
		start[i] = rng.NormFloat64()
	}
	gram := func(y, x []float64) {
		o.times(image, x)
		o.back(image, y)
	}
	return math.Sqrt(LargestEigenvalue(gram, start, tolerance))
}

// SpectralNorm is the largest singular value of a compact matrix.
func SpectralNorm(w linalg.Matrix[float64]) float64 {
	return operatorOf(nn.Linear{Outputs: w.Rows, Inputs: w.Cols}, w.Data).norm()
}
