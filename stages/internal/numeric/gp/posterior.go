package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A posterior is a prior that has seen a sample.
type posterior struct {
	*system
	lower matrix // K's Cholesky factor

	mean      float64   // the constant, by generalized least squares
	amplitude float64   // the variance that multiplies K, at its most likely
	alpha     []float64 // K⁻¹·(targets − mean)
	// For h = isValue, meanPrecision is hᵀK⁻¹h and meanShift is K⁻¹h over its root. They count the mean as estimated.
	meanPrecision float64
	meanShift     []float64
	// loss is the negative log of the restricted likelihood and of the parameters' prior, up to a constant.
	loss float64
}

// condition returns the posterior, whose factor it writes to lower, or nil if rounding leaves K with none.
func (p prior) condition(par linalg.Parallel, on *sample, lower matrix) *posterior {
	post := &posterior{system: p.system(on), lower: lower}
	if !p.family.Factor(par, post.design, post.ridge, lower) {
		return nil
	}
	post.meanShift = solve(lower, post.isValue)
	post.meanPrecision = floats.Dot(post.meanShift, post.isValue)
	post.mean = floats.Dot(post.meanShift, post.targets) / post.meanPrecision
	floats.Scale(1/math.Sqrt(post.meanPrecision), post.meanShift)

	centred := post.centred(post.mean)
	freedom := float64(lower.Rows - 1) // The mean takes one degree.
	post.alpha = solve(lower, centred)
	post.amplitude = floats.Dot(post.alpha, centred) / freedom

	penalty, _ := post.penalty()
	post.loss = (freedom*math.Log(post.amplitude)+math.Log(post.meanPrecision))/2 - post.logJacobian + penalty
	for q := range lower.Rows {
		post.loss += math.Log(lower.Row(q)[q])
	}
	if math.IsNaN(post.loss) || math.IsInf(post.loss, 0) {
		return nil
	}
	return post
}

// solve returns (l·lᵀ)⁻¹·v.
func solve(l matrix, v []float64) []float64 {
	solution := slices.Clone(v)
	linalg.CholeskySolve(l, solution)
	return solution
}

// batch is how many observations variances takes at a time. It bounds the memory, and still fills the products.
const batch = 192

// variances returns what the sample leaves unknown of each observation of a design, as a share of the amplitude.
func (p *posterior) variances(par linalg.Parallel, of rkhs.Design) []float64 {
	variances := p.family.Variances(of)
	par.Chunks(len(variances), batch, func(top, bottom int) {
		var memory scratch
		defer memory.Release()
		observed, out := of.Observed[top:bottom], variances[top:bottom]
		k := memory.Matrix(len(out), p.lower.Rows)
		p.family.Cross(nil, rkhs.Design{Points: of.Points, Observed: observed}, p.design, k)
		for i, o := range observed {
			ofMean := linalg.Dot(k.Row(i), p.meanShift)
			if o.Entry == 0 {
				ofMean -= 1 / math.Sqrt(p.meanPrecision)
			}
			out[i] += ofMean * ofMean
		}
		linalg.SolveRows(nil, p.lower, k)
		for i := range out {
			out[i] = max(0, out[i]-linalg.Dot(k.Row(i), k.Row(i)))
		}
	})
	return variances
}

// predict returns the surface at rows of scaled inputs, with this posterior's deviations of a new value there.
func (p *posterior) predict(par linalg.Parallel, s surface, z matrix) Prediction {
	u, _ := p.coordinates(z)
	means, deviations := s.at(par, z)
	noise := p.noises()[0] + p.floor
	for i, variance := range p.variances(par, rkhs.Values(u)) {
		deviations[i] *= math.Sqrt(p.amplitude * (variance + noise))
	}
	return Prediction{means, deviations}
}
