package rkhs

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// landmarks is the preconditioner's rank.
func (s *system) landmarks() int {
	const (
		// Building it takes 4·n·rank² operations, and may cost as much as so many products.
		products = 25
		// Its profile may have so many entries, beyond those of the fewest landmarks that help.
		entries, fewest = 8_000_000, 100
	)
	n := s.rows.Rows
	byTime := int(math.Sqrt(products * s.productCost() / float64(4*n)))
	byMemory := entries/(n*s.matrices()) + fewest
	return max(1, min(n, byTime, byMemory))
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
	shiftDiagonal(core)
	if !linalg.Cholesky(s.par, core) {
		return nil, errConditioning
	}
	fromAll := toAll.transposed()
	weights := linalg.New[float64](rank, 1)
	divide := s.ridgeDivider()
	return func(residual, out matrix) {
		divide(residual, out)
		fromAll.apply(out, weights)
		linalg.CholeskySolve(core, weights.Data)
		linalg.Scale(weights.Data, weights.Data, -1)
		toAll.apply(weights, out)
		linalg.Add(out.Data, out.Data, residual.Data)
		divide(out, out)
	}, nil
}

// ridgeDivider returns the product with μ·D⁻¹, where μ is the ridge on values.
func (s *system) ridgeDivider() func(from, to matrix) {
	inverse := make([]float64, len(s.ridge))
	for entry, ridge := range s.ridge {
		inverse[entry] = s.ridge[0] / ridge
	}
	return func(from, to matrix) {
		for i := range from.Rows {
			linalg.Mul(to.Row(i), from.Row(i), inverse)
		}
		s.mask(to)
	}
}

// shiftDiagonal lifts the eigenvalues that rounding decides. That only weakens the preconditioner.
func shiftDiagonal(core matrix) {
	const rounding = 1e-14 // of the trace
	trace := 0.0
	for a := range core.Rows {
		trace += core.Row(a)[a]
	}
	for a := range core.Rows {
		core.Row(a)[a] += rounding * trace
	}
}

// core returns the lower triangle of μ·(K + CᵀD⁻¹C).
func (s *system) core(toAll operator, chosen []int) matrix {
	k := toAll.stored
	core := linalg.New[float64](len(chosen), len(chosen))
	linalg.Syrk(s.par, 1, k[0].T(), 0, core)
	if s.targets.Cols > 1 {
		s.addDerivatives(core, k[1], chosen)
	}
	for a, i := range chosen {
		linalg.Axpy(core.Row(a), k[0].Row(i), s.ridge[0])
	}
	return core
}

// addDerivatives adds their part of μ·CᵀD⁻¹C to a core that holds the values' part, k₀ᵀk₀.
//
// For the landmarks a and b it is Σ_i k₁(i, a)·k₁(i, b)·(v_i − v_a)·(v_i − v_b), in coordinates v weighted by D⁻¹.
// That product of differences is ½(q_ia + q_ib − q_ab) for squared distances q, so it takes O(n·rank²) whatever d is.
func (s *system) addDerivatives(core, k1 matrix, chosen []int) {
	v := stretched(s.rows.coordinates(), s.derivativeWeights())
	q := linalg.New[float64](v.Rows, len(chosen))
	distances(s.par, v, v.pick(chosen), q)

	// This is the term in q_ab. The Gaussian's k₁ is its k₀, so the core has k₁ᵀk₁ already.
	products := core.Clone()
	if s.Family != Gaussian {
		linalg.Syrk(s.par, 1, k1.T(), 0, products)
	}
	for a, i := range chosen {
		linalg.Scale(products.Row(a), products.Row(a), -0.5)
		linalg.MulAdd(core.Row(a), q.Row(i), products.Row(a), 0)
	}

	// The term in q_ib is the transpose of that in q_ia.
	linalg.Mul(q.Data, q.Data, k1.Data)
	linalg.Gemm(s.par, 0.5, q.T(), k1, 0, products)
	for a := range chosen {
		for b, x := range products.Row(a)[:a+1] {
			core.Row(a)[b] += x + products.Row(b)[a]
		}
	}
}

// derivativeWeights is the root of μ·D⁻¹ for each derivative, or zero for one that no row has.
// Counting a derivative with some gaps as whole only weakens the preconditioner.
func (s *system) derivativeWeights() []float64 {
	gaps := make([]int, s.rows.dimension())
	for _, at := range s.unobserved {
		gaps[at%s.targets.Cols-1]++
	}
	weights := make([]float64, len(gaps))
	for m := range weights {
		if gaps[m] < s.rows.Rows {
			weights[m] = math.Sqrt(s.ridge[0] / s.ridge[1+m])
		}
	}
	return weights
}
