package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Report says what was fitted, in the user's units. Its parameters are those of the kernel with the most weight.
// Noises and lengths hold at the middle of the ranges, since the bends change them elsewhere.
type Report struct {
	Family rkhs.Family
	// Noise is the standard deviation of the noise on a value, and NoiseFloor the least that was allowed.
	Noise, NoiseFloor float64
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
	m := p.members[floats.MaxIdx(p.weights)]
	deviation := func(share float64) float64 { return p.Span * math.Sqrt(m.amplitude*share) }
	noises, counts := m.noises(), make([]int, 1+len(p.Columns))
	for _, o := range p.sample.observed {
		counts[o.Entry]++
	}
	report := Report{
		Family: m.family, Noise: deviation(max(noises[0], m.valueFloor)), NoiseFloor: deviation(m.valueFloor),
		FactoredRows: len(p.part),
		Inputs:       slices.Repeat([]Input{{Length: math.NaN(), Warp: math.NaN(), Noise: math.NaN()}}, p.Width),
	}
	for at, column := range p.Columns {
		input := &report.Inputs[column]
		input.Length = p.Spans[at] * math.Exp(m.logLengths()[at])
		input.Warp = m.warps()[1+at]
		input.Derivatives = counts[1+at]
		if input.Derivatives > 0 {
			input.Noise = deviation(noises[1+at]) / p.Spans[at]
		}
	}
	return report
}

// An Array is a named part of the model.
type Array struct {
	Name   string
	Shape  []int // none for one number
	Values []float64
	Whole  bool // its values are indices
}

// Arrays returns all that it takes to compute the predictions, without their deviations. docs/surrogates.md does so.
func (p *Process) Arrays() []Array {
	number := func(name string, x float64) Array { return Array{Name: name, Values: []float64{x}} }
	vector := func(name string, v []float64) Array { return Array{Name: name, Shape: []int{len(v)}, Values: v} }
	table := func(name string, m matrix) Array {
		return Array{Name: name, Shape: []int{m.Rows, m.Cols}, Values: m.Data}
	}
	columns := vector("columns", make([]float64, len(p.Columns)))
	columns.Whole = true
	for at, column := range p.Columns {
		columns.Values[at] = float64(column)
	}
	arrays := []Array{
		columns, vector("middles", p.Middles), vector("spans", p.Spans),
		number("target_middle", p.Middle), number("target_span", p.Span),
	}
	for k, m := range p.members {
		s, prefix := m.fitted, string(m.family)+"."
		lengths := make([]float64, s.inputs())
		linalg.Exponential(lengths, s.logLengths(), 1)
		coefficients := linalg.New[float64](s.centres.Rows, 1+s.centres.Cols)
		coefficients.Block(0, coefficients.Rows, 0, s.coefficients.Cols).CopyFrom(s.coefficients)
		bends := linalg.New[float64](3, len(s.warps()))
		for entry, warp := range s.warps() {
			b := newBend(warp)
			bends.Row(0)[entry] = float64(b)
			bends.Row(1)[entry], bends.Row(2)[entry] = b.reach()
		}
		arrays = append(arrays,
			number(prefix+"weight", p.weights[k]), number(prefix+"mean", s.mean),
			vector(prefix+"lengths", lengths), table(prefix+"bends", bends),
			table(prefix+"centres", s.centres), table(prefix+"coefficients", coefficients),
		)
	}
	return arrays
}
