package rkhs

import (
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Deflated solver extends the Cholesky factor of a part of a system (G + diag(ridge))·α = targets to the whole, by
// conjugate gradients that never form G. Each iterate solves the part's equations exactly (A-DEF2 of Tang, Nabben,
// Vuik and Erlangga, 2009). It suits ridges near rounding, where Woodbury's identity has no digits left.
type Deflated struct {
	part  []int  // positions among the whole's observations
	lower matrix // the part's factor
	// These multiply by G, and by the part's rows of it.
	whole, toPart func(v []float64) []float64
}

// deflatedStore is the most memory that the stored profile of each of the two products may take.
const deflatedStore = storeLimit / 2

// DeflatedBytes bounds the memory of a Deflated solver's products, for so many points.
func DeflatedBytes(points int) int64 {
	return 2 * min(deflatedStore, Matern52.storedBytes(points, points))
}

// Deflate takes the positions of the part's observations in the design, and their system's factor.
func (f Family) Deflate(par linalg.Parallel, d Design, part []int, lower matrix) *Deflated {
	return &Deflated{part: part, lower: lower, whole: f.product(par, d, d), toPart: f.product(par, d.pick(part), d)}
}

// product returns the product with the Gram matrix between two designs.
func (f Family) product(par linalg.Parallel, rows, cols Design) func(v []float64) []float64 {
	o := operator{Family: f, par: par, rows: asPoints(rows.Points), cols: asPoints(cols.Points)}
	if f.storedBytes(o.rows.Rows, o.cols.Rows) <= deflatedStore {
		o.store()
	}
	width := 1
	if cols.hasDerivatives() {
		width += cols.Points.Cols
	}
	in := linalg.New[float64](o.cols.Rows, width)
	out := linalg.New[float64](o.rows.Rows, width)
	return func(v []float64) []float64 {
		cols.Scatter(v, in)
		o.apply(in, out)
		return rows.Gather(out)
	}
}

// complete sets the part's entries of alpha, which must be zero, so that the part's equations hold.
func (s *Deflated) complete(alpha, targets []float64) {
	left := s.toPart(alpha)
	for at, q := range s.part {
		left[at] = targets[q] - left[at]
	}
	linalg.CholeskySolve(s.lower, left)
	for at, q := range s.part {
		alpha[q] = left[at]
	}
}

// Solve returns α, or nil if limit iterations do not bring the mean of residual²/variances below a goal.
// An equation's variance should be near what the part leaves unknown of it, with its ridge: it also preconditions.
// On the part, the ridge must be the factor's.
func (s *Deflated) Solve(ridge, variances, targets []float64, goal float64, limit int) []float64 {
	multiply := func(v, out matrix) {
		copy(out.Data, s.whole(v.Data))
		linalg.MulAdd(out.Data, ridge, v.Data, 0)
	}
	weights := make([]float64, len(variances))
	for q, variance := range variances {
		weights[q] = 1 / variance
	}
	for _, q := range s.part {
		weights[q] = 0
	}
	precondition := func(v, out matrix) {
		linalg.Mul(out.Data, v.Data, weights)
		s.complete(out.Data, v.Data)
	}
	c := newConjugate(multiply, precondition, linalg.Shape(targets, 1, len(targets)))
	size := func() float64 {
		linalg.Mul(c.work.Data, c.residual.Data, weights)
		return linalg.Dot(c.work.Data, c.residual.Data) / float64(len(targets)-len(s.part))
	}
	measureAfresh := func() float64 {
		multiply(c.alpha, c.work)
		floats.SubTo(c.residual.Data, targets, c.work.Data)
		return size()
	}
	s.complete(c.alpha.Data, targets)
	measureAfresh()
	for range limit {
		// The residual that the steps keep drifts from the true one by rounding.
		if size() <= goal && measureAfresh() <= goal {
			return c.alpha.Data
		}
		c.step()
	}
	return nil
}
