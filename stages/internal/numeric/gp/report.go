package gp

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
)

// A Report says what was fitted, in the user's units. Its parameters are those of the best kernel that has no frame.
// Noises and lengths hold at the middle of the ranges, since the bends change them elsewhere.
type Report struct {
	Family rkhs.Family
	// Noise is the standard deviation of the noise on a value, and NoiseFloor the least that was allowed.
	Noise, NoiseFloor float64
	// RotatedWeight is the share of the blend that works in a frame.
	RotatedWeight float64
	// FactoredRows counts the rows that the deviations and LeaveOut rest on.
	FactoredRows int
	Inputs       []Input
}

// An Input is what was fitted for one. What does not apply is NaN.
type Input struct {
	Length, Warp float64
	// Derivatives counts those that the fit has, and Noise is the standard deviation of their noise.
	Derivatives int
	Noise       float64
}

// Report describes the fit.
func (p *Process) Report() Report {
	m := p.described
	deviation := func(share float64) float64 { return p.Span * math.Sqrt(m.amplitude*share) }
	noises := m.noises()
	counts := p.sample.derivativesByInput()
	leader := best(p.members)
	floor := p.Span * math.Sqrt(leader.amplitude*leader.valueFloor)
	report := Report{
		Family:       m.family,
		Noise:        max(deviation(noises[0]), floor),
		NoiseFloor:   floor,
		FactoredRows: len(p.part),
		Inputs:       slices.Repeat([]Input{{Length: math.NaN(), Warp: math.NaN(), Noise: math.NaN()}}, p.Width),
	}
	for k, member := range p.members {
		if member.frame != nil {
			report.RotatedWeight += p.weights[k]
		}
	}
	for at, column := range p.Columns {
		input := &report.Inputs[column]
		input.Length = p.Spans[at] * math.Exp(m.logLengths()[at])
		input.Warp = m.warps()[1+at]
		input.Derivatives = counts[at]
		if input.Derivatives > 0 {
			input.Noise = deviation(noises[1+at]) / p.Spans[at]
		}
	}
	return report
}
