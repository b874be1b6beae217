// Package rkhs is kernel ridge regression on values and gradients (Sobolev training; ul Abdeen et al.).
//
// Inside, points are divided by the kernel's lengths. For r = u − u′, a kernel is then three functions of ‖r‖:
//
//	cov(f, f′) = k₀    cov(f, ∇f′) = k₁·r    cov(∇f, ∇f′) = k₁·I − k₂·r·rᵀ
package rkhs

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

type (
	matrix  = linalg.Matrix[float64]
	scratch = linalg.Scratch[float64]
)

// A Kernel is Gaussian, exp(−r²/2), or Matérn 5/2, (1 + √5r + 5r²/3)·exp(−√5r).
type Kernel struct {
	Matern  bool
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
	p := k.newProfile(1, 1, linalg.New[float64])
	k.fill(p)
	shortest := slices.Min(k.Lengths)
	return max(1, p[1].Data[0]/(shortest*shortest))
}

// A profile holds k₀, k₁ and k₂ for pairs of points. The Gaussian's three are one matrix.
type profile [3]matrix

func (k Kernel) matrices() int {
	if k.Matern {
		return 3
	}
	return 1
}

func (k Kernel) newProfile(rows, cols int, allocate func(rows, cols int) matrix) (p profile) {
	for i := range p {
		if p[i] = p[0]; i < k.matrices() {
			p[i] = allocate(rows, cols)
		}
	}
	return p
}

// fill turns the squared distances in p[0] into the profile.
func (k Kernel) fill(p profile) {
	for i := range p[0].Rows {
		if k.Matern {
			linalg.Matern(p[0].Row(i), p[1].Row(i), p[2].Row(i))
		} else {
			linalg.Exponential(p[0].Row(i), p[0].Row(i), -0.5)
		}
	}
}

func (p profile) block(top, bottom, left, right int) profile {
	for i := range p {
		p[i] = p[i].Block(top, bottom, left, right)
	}
	return p
}
