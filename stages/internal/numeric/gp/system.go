package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A prior is a Gaussian process before it has seen a sample, up to its mean and its amplitude.
type prior struct {
	family rkhs.Family
	parameters
	// floor is the least noise, as a share of the amplitude. It keeps the covariance positive definite in float64.
	floor float64
}

// noises returns the noise on the values and on each input's derivatives, as shares of the amplitude.
// Derivatives have the floor in scaled inputs too. Otherwise, on an input that acts linearly, the likelihood would gain
// without end from a longer length and a larger amplitude, until the floor drowned the values.
func (p prior) noises() []float64 {
	noises := make([]float64, len(p.logNoises()))
	for entry, logNoise := range p.logNoises() {
		noises[entry] = math.Exp(logNoise) + p.floor
	}
	return noises
}

// A system is a sample in a prior's coordinates. Its covariance is the amplitude times K,
// which is the Gram matrix plus diag(ridge). Each vector has an entry for each observation.
type system struct {
	prior
	sample  *sample
	design  rkhs.Design
	stretch matrix // du/dz at each point

	targets []float64
	isValue []float64 // 1 or 0, which is how a constant function is observed
	noise   []float64 // the ridge, less the floor's share of the Gram matrix's diagonal
	ridge   []float64
	// logJacobian is the log of the factor by which the change of coordinates multiplies the targets' density.
	logJacobian float64
}

func (p prior) system(of *sample) *system {
	u, stretch := p.coordinates(of.z)
	design := rkhs.Design{Points: u, Observed: of.observed}
	n := len(of.observed)
	s := &system{
		prior: p, sample: of, design: design, stretch: stretch,
		targets: design.Gather(of.targets), isValue: make([]float64, n), noise: make([]float64, n),
	}
	noises, bend := p.noises(), p.valueBend()
	var bendSlope float64 // at the point's value, which comes before its derivatives
	for q, o := range of.observed {
		if o.Entry == 0 {
			s.targets[q], bendSlope = bend.apply(s.targets[q])
			s.isValue[q] = 1
			s.noise[q] = noises[0]
			s.logJacobian += math.Log(bendSlope)
			continue
		}
		by := stretch.Row(o.Point)[o.Entry-1]
		s.targets[q] *= bendSlope / by
		s.noise[q] = noises[o.Entry] / (by * by)
		s.logJacobian += math.Log(bendSlope / by)
	}
	s.ridge = floats.AddScaledTo(make([]float64, n), s.noise, p.floor, p.family.Variances(design))
	return s
}

// centred returns the targets less a constant function's.
func (s *system) centred(mean float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(s.targets)), s.targets, -mean, s.isValue)
}

// A surface is what a posterior predicts, as a function of the scaled inputs.
type surface struct {
	prior
	mean                  float64
	centres, coefficients matrix
}

// surface returns the function that adds alpha of each observation's kernel to a mean.
func (s *system) surface(mean float64, alpha []float64) surface {
	coefficients := linalg.New[float64](s.sample.targets.Rows, s.sample.targets.Cols)
	s.design.Scatter(alpha, coefficients)
	return surface{s.prior, mean, s.design.Points, coefficients}
}

// at returns the scaled value and its gradient at each row of scaled inputs,
// and what undoing the bend multiplies a small change by there.
func (s surface) at(par linalg.Parallel, z matrix) (out matrix, slopes []float64) {
	u, stretch := s.coordinates(z)
	out = s.family.Evaluate(par, s.centres, s.coefficients, u)
	bend := s.valueBend()
	for i := range out.Rows {
		value, slope := bend.undo(s.mean + out.Row(i)[0])
		gradient := out.Row(i)[1:]
		out.Row(i)[0] = value
		floats.Mul(gradient, stretch.Row(i))
		floats.Scale(slope, gradient)
		slopes = append(slopes, slope)
	}
	return out, slopes
}
