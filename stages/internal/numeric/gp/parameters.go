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
