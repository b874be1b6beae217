// Package rkhs is kernel regression on values and gradients. Start at Ridge, which is Sobolev training (ul Abdeen
// et al.). Package gp builds a Gaussian process on the same kernels, Gram matrices and solvers.
//
// Inside, points are divided by the kernel's lengths. For r = u − u′, a kernel is then three functions of ‖r‖:
//
//	cov(f, f′) = k₀    cov(f, ∇f′) = k₁·r    cov(∇f, ∇f′) = k₁·I − k₂·r·rᵀ
//
// Each of k₁, k₂ and k₃ is the derivative of the one before in −‖r‖²/2. profile.go computes them. gram.go forms the
// Gram matrix for Cholesky's method, and product.go multiplies by it without forming it, for conjugate gradients.
package rkhs

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

type (
	matrix  = linalg.Matrix[float64]
	scratch = linalg.Scratch[float64]
)

func zeros(memory *scratch, rows, cols int) matrix {
	return linalg.Shape(memory.Zeros(rows*cols), rows, cols)
}

// A Family is a kernel of length 1.
type Family string

// The families, from the smoothest to the roughest.
const (
	Gaussian Family = "gaussian" // exp(−r²/2)
	Matern72 Family = "matern72" // (1 + a + 2a²/5 + a³/15)·exp(−a), for a = √7·r
	Matern52 Family = "matern52" // (1 + a + a²/3)·exp(−a), for a = √5·r
)

// A Kernel is a family with lengths.
type Kernel struct {
	Family
	Lengths []float64 // one for all dimensions, or one each
}

// length is the length in one dimension.
func (k Kernel) length(dimension int) float64 { return k.Lengths[min(dimension, len(k.Lengths)-1)] }

// factors scale each of so many dimensions to the length 1.
func (k Kernel) factors(dimensions int) []float64 {
	factors := make([]float64, dimensions)
	for m := range factors {
		factors[m] = 1 / k.length(m)
	}
	return factors
}

// KappaSquared is the largest diagonal entry of the Gram matrix of values and derivatives.
func (k Kernel) KappaSquared() float64 {
	shortest := slices.Min(k.Lengths)
	return max(1, k.slopeVariance()/(shortest*shortest))
}

// slopeVariance is the Gram matrix's diagonal entry for a derivative. That for a value is 1.
func (f Family) slopeVariance() float64 {
	_, k1 := f.at(0)
	return k1
}
