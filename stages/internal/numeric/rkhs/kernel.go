// Package rkhs is kernel regression on values and gradients. Start at Ridge, which is Sobolev training (ul Abdeen
// et al.). Package gp builds a Gaussian process on the same kernels, Gram matrices and solvers.
//
// Inside, points are divided by the kernel's lengths. For r = u − u′, a kernel is then three functions of ‖r‖:
//
//	cov(f, f′) = k₀    cov(f, ∇f′) = k₁·r    cov(∇f, ∇f′) = k₁·I − k₂·r·rᵀ
//
// Each of k₁, k₂ and k₃ is the derivative of the one before in −‖r‖²/2.
package rkhs

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

type (
	matrix  = linalg.Matrix[float64]
	scratch = linalg.Scratch[float64]
)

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
	p := f.newProfile(1, 1, linalg.New[float64])
	f.fill(p)
	return p[1].Data[0]
}

// A profile holds k₀, k₁ and k₂ for pairs of points. The Gaussian's three are one matrix.
type profile [3]matrix

// matrices counts the distinct matrices of a profile.
func (f Family) matrices() int {
	if f == Gaussian {
		return 1
	}
	return len(profile{})
}

func (f Family) newProfile(rows, cols int, allocate func(rows, cols int) matrix) (p profile) {
	for i := range p {
		if i < f.matrices() {
			p[i] = allocate(rows, cols)
		} else {
			p[i] = p[0]
		}
	}
	return p
}

// fill turns the squared distances in p[0] into the profile.
func (f Family) fill(p profile) {
	for i := range p[0].Rows {
		k0, k1, k2 := p[0].Row(i), p[1].Row(i), p[2].Row(i)
		switch f {
		case Gaussian:
			linalg.Exponential(k0, k0, -0.5)
		case Matern72:
			matern72(k0, k1, k2)
		case Matern52:
			linalg.Matern(k0, k1, k2)
		}
	}
}

// matern72 builds on the profile m of Matérn 5/2 at 7/5 of the squared distance s.
// By the recurrence of the Bessel functions, k₀ = m₀ + 7s/25·m₁, k₁ = 7/5·m₀ and k₂ = 49/25·m₁.
func matern72(k0, k1, k2 []float64) {
	var memory scratch
	defer memory.Release()
	linalg.Scale(k1, k0, 7./5)
	linalg.Matern(k1, k2, memory.Vector(len(k0)))
	linalg.Mul(k0, k0, k2)
	linalg.Scale(k0, k0, 7./25)
	linalg.Add(k0, k0, k1)
	linalg.Scale(k1, k1, 7./5)
	linalg.Scale(k2, k2, 49./25)
}

// thirdRatio is k₃/k₂ at a squared distance.
func (f Family) thirdRatio(square float64) float64 {
	switch {
	case f == Gaussian:
		return 1
	case f == Matern72:
		return 7 / (1 + math.Sqrt(7*square))
	case square == 0: // k₃ is infinite here, but r³ multiplies it.
		return 0
	}
	return math.Sqrt(5 / square)
}

func (p profile) block(top, bottom, left, right int) profile {
	for i := range p {
		p[i] = p[i].Block(top, bottom, left, right)
	}
	return p
}
