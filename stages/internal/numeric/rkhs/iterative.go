package rkhs

import (
	"errors"
	"fmt"
	"math"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const maxIterations = 5000

// productCost is the time of one product with the Gram matrix, in floating-point operations.
func (s *system) productCost() float64 {
	n := float64(s.rows.Rows)
	return n * n * float64(6*s.targets.Cols+34)
}

// landmarks is the preconditioner's rank: building it then costs about as much as twenty-five products.
func (s *system) landmarks() int {
	n := s.rows.Rows
	return max(1, min(n, int(math.Sqrt(25*s.productCost()/float64(4*n))), 8_000_000/(n*s.matrices())+100))
}

func (s *system) iterativeBytes() int64 {
	n, rank := s.rows.Rows, s.landmarks()
	return min(storeLimit, s.storedBytes(n, n)) + 3*s.storedBytes(n, rank) +
		linalg.Bytes[float64](3*rank*rank+12*n*s.rows.Cols)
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
	c, start := newConjugate(multiply, precondition, s.targets), s.size(s.targets)
	for iteration := 0; ; iteration++ {
		left := s.size(c.residual)
		if left <= tolerance*start && s.settled(c.alpha, c.residual, tolerance) {
			return s.finish(c.alpha, iteration, tolerance)
		}
		if iteration == limit || math.IsNaN(left) {
			return nil, fmt.Errorf("conjugate gradients did not converge in %d iterations (the residual is %.1e): %w",
				iteration, left/start, errConditioning)
		}
		c.step()
	}
}

// misfitTolerance is how many times the tolerance the residual may be, beside the fit's own error.
const misfitTolerance = 1000

// settled reports whether the residual is small beside the training error, nλ·α, and not just beside the targets.
// Targets with an offset or an outlier, or gradients in other units, would hide the values that the fit is scored on.
func (s *system) settled(alpha, residual matrix, tolerance float64) bool {
	var left, misfit, targets float64
	for i := range alpha.Rows {
		left += math.Pow(residual.Row(i)[0], 2)
		misfit += math.Pow(s.ridge[0]*alpha.Row(i)[0], 2)
		targets += math.Pow(s.targets.Row(i)[0], 2)
	}
	rounding := 100 * linalg.Epsilon[float64]() * math.Sqrt(targets)
	return math.Sqrt(left) <= max(misfitTolerance*tolerance*math.Sqrt(misfit), rounding)
}

// nystrom returns a multiple of the inverse of C·K⁻¹·Cᵀ + D. Here D is the ridge, K is the kernel among
// some landmarks, and C holds the Gram matrix's columns for the values at them. By Woodbury's identity
// that is D⁻¹ − D⁻¹C·(K + CᵀD⁻¹C)⁻¹·CᵀD⁻¹. C is never formed, so the rank can be in the thousands.
func (s *system) nystrom() (func(residual, out matrix), error) {
	n, rank := s.rows.Rows, s.landmarks()
	chosen := data.Random("landmarks", 0, 0).Perm(n)[:rank]
	toAll := operator{Family: s.Family, par: s.par, rows: s.rows, cols: s.rows.pick(chosen)}
	toAll.store()
	core := s.core(toAll, chosen)
	// Rounding limits how small an eigenvalue of the core can be trusted. A shift there only weakens the preconditioner.
	trace := 0.0
	for a := range rank {
		trace += core.Row(a)[a]
	}
	for a := range rank {
		core.Row(a)[a] += 1e-14 * trace
	}
	if !linalg.Cholesky(s.par, core) {
		return nil, errConditioning
	}
	fromAll, inverse := toAll.transposed(), make([]float64, len(s.ridge))
	for m, ridge := range s.ridge {
		inverse[m] = s.ridge[0] / ridge
	}
	weigh := func(from, to matrix) {
		for i := range n {
			linalg.Mul(to.Row(i), from.Row(i), inverse)
		}
		s.mask(to)
	}
	weights := linalg.New[float64](rank, 1)
	return func(residual, out matrix) {
		weigh(residual, out)
		fromAll.apply(out, weights)
		linalg.CholeskySolve(core, weights.Data)
		linalg.Scale(weights.Data, weights.Data, -1)
		toAll.apply(weights, out)
		linalg.Add(out.Data, out.Data, residual.Data)
		weigh(out, out)
	}, nil
}

// core returns the lower triangle of μ·(K + CᵀD⁻¹C), where μ is the ridge on values. The derivatives add
// Σ_i k₁(i, a)·k₁(i, b)·(v_i − v_a)·(v_i − v_b), in coordinates v weighted by D⁻¹. That product of
// differences is ½(q_ia + q_ib − q_ab) for squared distances q, so the sum takes O(n·rank²) whatever d is.
func (s *system) core(toAll operator, chosen []int) matrix {
	k, n, rank := toAll.stored, s.rows.Rows, len(chosen)
	core := linalg.New[float64](rank, rank)
	linalg.Syrk(s.par, 1, k[0].T(), 0, core)
	if s.targets.Cols > 1 {
		weights := make([]float64, s.rows.dimension())
		for m, gaps := range s.gaps() {
			// Counting a derivative with some gaps as whole only weakens the preconditioner.
			if gaps < n {
				weights[m] = math.Sqrt(s.ridge[0] / s.ridge[1+m])
			}
		}
		v := newPoints(s.rows.coordinates(), make([]float64, len(weights)), weights)
		q, products := linalg.New[float64](n, rank), core.Clone()
		distances(s.par, v, v.pick(chosen), q)
		if s.Family != Gaussian {
			linalg.Syrk(s.par, 1, k[1].T(), 0, products)
		}
		for a, i := range chosen {
			linalg.Scale(products.Row(a), products.Row(a), -0.5)
			linalg.MulAdd(core.Row(a), q.Row(i), products.Row(a), 0)
		}
		linalg.Mul(q.Data, q.Data, k[1].Data)
		linalg.Gemm(s.par, 0.5, q.T(), k[1], 0, products)
		for a := range rank {
			for b, x := range products.Row(a)[:a+1] {
				core.Row(a)[b] += x + products.Row(b)[a]
			}
		}
	}
	for a, i := range chosen {
		linalg.Axpy(core.Row(a), k[0].Row(i), s.ridge[0])
	}
	return core
}

// gaps counts, for each derivative, the rows in which it was not observed.
func (s *system) gaps() []int {
	counts := make([]int, s.targets.Cols-1)
	for _, at := range s.unobserved {
		counts[at%s.targets.Cols-1]++
	}
	return counts
}
