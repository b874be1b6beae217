package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// parameters are what tuning chooses, in one vector for the optimizer. Each input has a log length. The values and
// each input have a warp, and a log noise: a variance on the values or the derivatives, as a share of the amplitude.
// Warps and noises are indexed as an observation's entry is, with the values' at 0.
type parameters []float64

func newParameters(inputs int, logLength, warp, logNoise float64) parameters {
	return slices.Concat(
		slices.Repeat([]float64{logLength}, inputs),
		slices.Repeat([]float64{warp}, 1+inputs),
		slices.Repeat([]float64{logNoise}, 1+inputs),
	)
}

func (p parameters) inputs() int           { return (len(p) - 2) / 3 }
func (p parameters) logLengths() []float64 { return p[:p.inputs()] }
func (p parameters) warps() []float64      { return p[p.inputs() : 2*p.inputs()+1] }
func (p parameters) logNoises() []float64  { return p[2*p.inputs()+1:] }
func (p parameters) valueBend() bend       { return newBend(p.warps()[0]) }
func (p parameters) inputBend(m int) bend  { return newBend(p.warps()[1+m]) }

func (p parameters) isWarped() bool { return floats.Norm(p.warps(), 1) > 0 }

// The parameters' priors are normal. A length is expected near e times its input's range, give or take
// a factor of twenty. Warps stay near zero unless the data ask for them.
const (
	lengthMean         = 1
	lengthDeviation    = 3
	inputWarpDeviation = 0.5
	valueWarpDeviation = 1
)

// penalty returns the negative log of the parameters' prior, and its gradient. A noise is free above the floor.
// Below it the likelihood is flat, and a noise that had drifted far would never come back for the next kernel.
func (p prior) penalty() (penalty float64, gradient parameters) {
	normal := func(excess, deviation float64) (slope float64) {
		slope = excess / (deviation * deviation)
		penalty += slope * excess / 2
		return slope
	}
	gradient = make(parameters, len(p.parameters))
	gradient.warps()[0] = normal(p.warps()[0], valueWarpDeviation)
	for m := range p.inputs() {
		gradient.logLengths()[m] = normal(p.logLengths()[m]-lengthMean, lengthDeviation)
		gradient.warps()[1+m] = normal(p.warps()[1+m], inputWarpDeviation)
	}
	for entry, logNoise := range p.logNoises() {
		gradient.logNoises()[entry] = normal(min(0, logNoise-math.Log(p.floor)), 1)
	}
	return penalty, gradient
}

// coordinates returns the kernel's coordinates u of scaled inputs z, which are bent and divided by their lengths.
// It also returns the stretch du/dz.
func (p parameters) coordinates(z matrix) (u, stretch matrix) {
	u, stretch = linalg.New[float64](z.Rows, z.Cols), linalg.New[float64](z.Rows, z.Cols)
	for m, logLength := range p.logLengths() {
		length, bend := math.Exp(logLength), p.inputBend(m)
		for at := m; at < len(u.Data); at += z.Cols {
			bent, slope := bend.apply(z.Data[at])
			u.Data[at], stretch.Data[at] = bent/length, slope/length
		}
	}
	return u, stretch
}
