package rkhs

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A profile holds k₀, k₁ and k₂ for pairs of points. The Gaussian's three are one matrix.
type profile [3]matrix

// matrices counts the distinct matrices of a profile.
func (f Family) matrices() int {
	if f == Gaussian {
		return 1
	}
	return len(profile{})
}

// newProfile takes its matrices from allocate.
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

// at returns k₀ and k₁ at one squared distance.
func (f Family) at(square float64) (k0, k1 float64) {
	p := f.newProfile(1, 1, linalg.New[float64])
	p[0].Data[0] = square
	f.fill(p)
	return p[0].Data[0], p[1].Data[0]
}

// matern72 builds on the profile m of Matérn 5/2 at 7/5 of the squared distance s.
// By the recurrence of the Bessel functions, k₀ = m₀ + 7s/25·m₁, k₁ = 7/5·m₀ and k₂ = 49/25·m₁.
func matern72(k0, k1, k2 []float64) {
	var memory scratch
	defer memory.Release()
	m0, m1, m2 := k1, k2, memory.Vector(len(k0)) // The first two are then scaled in place.
	linalg.Scale(m0, k0, 7./5)
	linalg.Matern(m0, m1, m2)

	linalg.Mul(k0, k0, m1)
	linalg.Scale(k0, k0, 7./25)
	linalg.Add(k0, k0, m0)
	linalg.Scale(k1, m0, 7./5)
	linalg.Scale(k2, m1, 49./25)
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

func (p profile) isEmpty() bool { return p[0].Rows == 0 }

func (p profile) block(top, bottom, left, right int) profile {
	for i := range p {
		p[i] = p[i].Block(top, bottom, left, right)
	}
	return p
}
