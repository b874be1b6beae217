package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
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
	previous, current := make([]float64, len(start)), make([]float64, len(start))
	next := slices.Clone(start)
	length := linalg.Norm(next)
	var diagonal, offDiagonal []float64 // of the matrix in the basis so far, which is tridiagonal
	top := math.Inf(-1)
	settled := 0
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
		estimate := largestOfTridiagonal(diagonal, offDiagonal)
		negligible := tolerance * math.Abs(estimate)
		settled++
		if estimate-top > negligible {
			settled = 0
		}
		top = estimate
		if settled == settledSteps || length <= negligible || len(diagonal) > mostSteps {
			return top
		}
		offDiagonal = append(offDiagonal, length)
	}
}

func largestOfTridiagonal(diagonal, offDiagonal []float64) float64 {
	eigenvalues := slices.Clone(diagonal) // LAPACK overwrites both, and leaves these in rising order.
	gonum.Implementation{}.Dsterf(len(eigenvalues), eigenvalues, slices.Clone(offDiagonal))
	return eigenvalues[len(eigenvalues)-1]
}
