package measure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/capacity"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Reading is what the measures are made of, at one checkpoint. What does not apply is NaN.
type Reading struct {
	// Weights holds the norms of each array, and Change those of its change since the start.
	Weights, Change Norms
	// Margin is the training margin of rank ⌊n/10⌋, if that is positive.
	Margin float64
	// Paths is nn.PathSummer's sum.
	Paths float64
	// Sigma is the deviation of the noise that adds 0.1 to the training error.
	// SigmaMag is the same for noise that grows with each weight's magnitude.
	Sigma, SigmaMag float64
	// MagInit and MagOrig are the sums over the weights in the magnitude-aware measures.
	MagInit, MagOrig float64
}

// Norms holds squared norms, one for each array.
type Norms struct{ Frobenius, Spectral []float64 }

// Blank is the reading of a network that has no weights, with so many arrays.
func Blank(arrays int) Reading {
	nan := math.NaN()
	blank := func() Norms {
		return Norms{slices.Repeat([]float64{nan}, arrays), slices.Repeat([]float64{nan}, arrays)}
	}
	return Reading{
		Weights: blank(), Change: blank(),
		Margin: nan, Paths: nan, Sigma: nan, SigmaMag: nan, MagInit: nan, MagOrig: nan,
	}
}

// A Meter takes readings of one network on its training examples.
type Meter[T linalg.Float] struct {
	Anatomy
	par     linalg.Parallel
	network nn.Network[T]
	// The pilot is every tenth example. It says where to look for σ, and has no part in its value.
	all, pilot subset[T]
	start      []float64 // folded
	noise      [][]T     // standard normal states
}

// pilotStride makes the pilot's search cost about as much as one point of the real one.
const pilotStride = 10

// Noise says how many draws of noise an error is averaged over, and which.
type Noise struct{ Draws, Seed int }

// NewMeter keeps and overwrites the list of weights at the start, which is NaN if they are not known.
func NewMeter[T linalg.Float](par linalg.Parallel, network nn.Network[T], examples data.Examples, anatomy Anatomy,
	start []float64, noise Noise,
) *Meter[T] {
	anatomy.fold(start)
	m := &Meter[T]{Anatomy: anatomy, par: par, network: network, start: start}
	m.all = subset[T]{examples, network.On(par, examples)}
	if examples.Classes > 0 && !anatomy.Unfoldable {
		var positions []int
		for i := 0; i < examples.Len(); i += pilotStride {
			positions = append(positions, i)
		}
		few := examples.Pick(positions)
		m.pilot = subset[T]{few, network.On(par, few)}
		m.drawNoise(noise)
	}
	return m
}

// Read measures the network at a list of weights, which it overwrites.
func (m *Meter[T]) Read(weights []float64) Reading {
	r := Blank(len(m.Arrays))
	var margins []float64
	if m.all.Classes > 0 {
		margins = m.all.margins(m.par, m.network.State(weights))
		r.Margin = lowMargin(margins)
	}
	if m.Unfoldable || len(m.Arrays) == 0 {
		return r
	}
	m.fold(weights)
	m.readNorms(r, weights)
	state := m.network.State(weights)
	if summer, ok := m.network.(nn.PathSummer[T]); ok {
		r.Paths = summer.SumOfPaths(m.par, state)
	}
	if m.all.Classes > 0 {
		m.readFlatness(&r, weights, state, margins)
	}
	return r
}

// readNorms fills in the norms of each array of folded weights, and of its change. Each is a task of its own.
func (m *Meter[T]) readNorms(r Reading, weights []float64) {
	m.par.For(2*len(m.Arrays), func(task int) {
		i, ofChange := task/2, task%2 == 1
		w := m.Arrays[i].scaled(weights)
		norms := r.Weights
		if ofChange {
			floats.Sub(w.Data, m.Arrays[i].scaled(m.start).Data)
			norms = r.Change
		}
		norms.Frobenius[i] = linalg.Dot(w.Data, w.Data)
		norms.Spectral[i] = math.Pow(capacity.SpectralNorm(w), 2)
	})
}
