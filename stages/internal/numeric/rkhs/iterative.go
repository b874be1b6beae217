package rkhs

import (
	"errors"
	"fmt"
	"math"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// maxIterations is far more than a system needs, unless rounding keeps it from converging at all.
const maxIterations = 5000

// productCost is the time of one product with the Gram matrix, in floating-point operations.
func (s *system) productCost() float64 {
	// A pair of points has three matrix products for each column, and its kernel takes as long as so many more.
	const perColumn, perKernel = 6, 34
	n := float64(s.rows.Rows)
	return n * n * float64(perColumn*s.targets.Cols+perKernel)
}

// iterationsWorthTrying take about as long as Cholesky's method would, at two products each with the preconditioner.
func (s *system) iterationsWorthTrying() int {
	const fewest = 20
	choleskyCost := math.Pow(float64(len(s.targets.Data)), 3) / 3
	return min(maxIterations, fewest+int(choleskyCost/s.productCost()/2))
}

func (s *system) iterativeBytes() int64 {
	// The preconditioner has up to three arrays of each shape, and the iteration a dozen copies of α.
	const arrays, vectors = 3, 12
	n, rank := s.rows.Rows, s.landmarks()
	stored := min(storeLimit, s.storedBytes(n, n))
	preconditioner := arrays * (s.storedBytes(n, rank) + linalg.Bytes[float64](rank*rank))
	return stored + preconditioner + linalg.Bytes[float64](vectors*n*s.rows.Cols)
}

// iterate solves the system by preconditioned conjugate gradients.
func (s *system) iterate(tolerance float64, limit int) (*Fit, error) {
	n := s.targets.Rows
	if s.ridge[0] == 0 {
		return nil, errors.New("the iterative method needs lambda above 0")
	}
	shortcut.Take(shortcut.IterativeSolver)
	precondition, err := s.nystrom()
	if err != nil {
		return nil, err
	}
	if s.storedBytes(n, n) <= storeLimit {
		s.store()
	}
	multiply := func(v, out matrix) {
		s.apply(v, out)
		s.addRidge(v, out)
	}
	c := newConjugate(multiply, precondition, s.targets)
	start := s.size(s.targets)
	for iteration := 0; ; iteration++ {
		left := s.size(c.residual)
		if left <= tolerance*start && s.settled(c.alpha, c.residual, tolerance) {
			return s.finishIterating(c.alpha, iteration, tolerance)
		}
		if iteration == limit || math.IsNaN(left) {
			return nil, fmt.Errorf("conjugate gradients did not converge in %d iterations (the residual is %.1e): %w",
				iteration, left/start, errConditioning)
		}
		c.step()
	}
}

func (s *system) finishIterating(alpha matrix, iterations int, tolerance float64) (*Fit, error) {
	const drift = 2 // Rounding takes the true residual away from the one that the steps keep.
	fit, err := s.finish(alpha, max(worstResidual, drift*tolerance))
	if err != nil {
		return nil, err
	}
	fit.Iterations = iterations
	return fit, nil
}

// misfitTolerance is how many times the tolerance the residual may be, beside the fit's own error.
const misfitTolerance = 1000

// settled reports whether the residual is small beside the training error, nλ·α, and not just beside the targets.
// Targets with an offset or an outlier, or gradients in other units, would hide the values that the fit is scored on.
func (s *system) settled(alpha, residual matrix, tolerance float64) bool {
	var left, misfit, targets float64 // sums of squares over the values
	for i := range alpha.Rows {
		left += math.Pow(residual.Row(i)[0], 2)
		misfit += math.Pow(s.ridge[0]*alpha.Row(i)[0], 2)
		targets += math.Pow(s.targets.Row(i)[0], 2)
	}
	const roundings = 100 // that a product leaves in a value
	rounding := roundings * linalg.Epsilon[float64]() * math.Sqrt(targets)
	return math.Sqrt(left) <= max(misfitTolerance*tolerance*math.Sqrt(misfit), rounding)
}
