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
	return Reading{blank(), blank(), nan, nan, nan, nan, nan, nan}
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

// A subset is some examples, with the network's view of them.
type subset[T linalg.Float] struct {
	data.Examples
	view nn.View[T]
}

const pilotStride = 10

// Noise says how many draws of noise an error is averaged over, and which.
type Noise struct{ Draws, Seed int }

// NewMeter takes over the list of weights at the start, which is NaN if they are not known.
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

// Read takes over a list of weights.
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
	m.par.For(2*len(m.Arrays), func(task int) {
		i, norms := task/2, r.Weights
		w := m.Arrays[i].scaled(weights)
		if task%2 == 1 {
			floats.Sub(w.Data, m.Arrays[i].scaled(m.start).Data)
			norms = r.Change
		}
		norms.Frobenius[i] = linalg.Dot(w.Data, w.Data)
		norms.Spectral[i] = math.Pow(capacity.SpectralNorm(w), 2)
	})
	state := m.network.State(weights)
	if summer, ok := m.network.(nn.PathSummer[T]); ok {
		r.Paths = summer.SumOfPaths(m.par, state)
	}
	if m.all.Classes > 0 {
		m.readFlatness(&r, weights, state, margins)
	}
	return r
}

// margins returns, for each example, how far the output of its class is above every other. With one output it is y·f.
func (s subset[T]) margins(par linalg.Parallel, state []T) []float64 {
	outputs := s.view.Outputs(par, state)
	margins := make([]float64, outputs.Rows)
	for i := range margins {
		f := outputs.Row(i)
		if len(f) == 1 {
			margins[i] = s.Sign(i) * float64(f[0])
			continue
		}
		class := int(s.Targets[i])
		own := f[class]
		f[class] = T(math.Inf(-1))
		margins[i] = float64(own) - float64(slices.Max(f))
	}
	return margins
}

// lowMargin is the margin that a tenth of the examples fall below, which a few outliers do not decide.
func lowMargin(margins []float64) float64 {
	margin := slices.Sorted(slices.Values(margins))[len(margins)/10]
	if margin <= 0 {
		return math.NaN()
	}
	return margin
}

// errorRate counts a tie, and outputs that overflow, as mistakes.
func errorRate(margins []float64) float64 {
	right := floats.Count(func(margin float64) bool { return margin > 0 }, margins)
	return 1 - float64(right)/float64(len(margins))
}
