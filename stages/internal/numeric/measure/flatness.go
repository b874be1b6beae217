package measure

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// These two are from Dziugaite et al.
const (
	// addedError is what the noise adds to the training error.
	addedError = 0.1
	// leastDeviation is ε, the deviation of magnitude-aware noise on a weight of zero.
	leastDeviation = 1e-3
)

// drawNoise draws once, for every checkpoint and deviation. The error is then a fixed function of σ.
func (m *Meter[T]) drawNoise(noise Noise) {
	m.noise = make([][]T, noise.Draws)
	m.par.For(noise.Draws, func(draw int) {
		rng := data.Random("measures", noise.Seed, draw)
		normal := make([]float64, len(m.start))
		for _, array := range m.Arrays {
			for k := array.From; k < array.To; k++ {
				normal[k] = rng.NormFloat64()
			}
		}
		m.noise[draw] = m.network.State(normal)
	})
}

// readFlatness fills in what the PAC-Bayes measures need. The state is that of the folded weights,
// and the margins are all the examples' without noise.
func (m *Meter[T]) readFlatness(r *Reading, weights []float64, state []T, margins []float64) {
	all := baseline[T]{m.all, errorRate(margins)}
	pilot := baseline[T]{m.pilot, errorRate(m.pilot.margins(m.par, state))}
	// findSigma starts from noise of half the weights' size.
	findSigma := func(size float64, deviation func(sigma, weight float64) float64) float64 {
		excessOn := func(b baseline[T]) func(float64) float64 {
			return func(sigma float64) float64 {
				deviations := m.deviations(weights, func(weight float64) float64 { return deviation(sigma, weight) })
				return m.noisyError(b.subset, state, deviations) - b.plainError - addedError
			}
		}
		return crossing(size/2, excessOn(pilot), excessOn(all))
	}
	entries := float64(m.Entries())
	squaredNorm := floats.Sum(r.Weights.Frobenius)
	squaredDistance := floats.Sum(r.Change.Frobenius)
	r.Sigma = findSigma(math.Sqrt(squaredNorm/entries), func(sigma, _ float64) float64 { return sigma })
	r.SigmaMag = findSigma(1, func(sigma, weight float64) float64 { return math.Sqrt(magVariance(sigma, weight)) })

	// The magnitude-aware measures compare the log variances of a prior and a posterior, summed over the weights.
	ofPosterior := 0.0
	for _, array := range m.Arrays {
		for k := array.From; k < array.To; k++ {
			change := array.Scale * (weights[k] - m.start[k])
			ofPosterior += math.Log(magVariance(r.SigmaMag, change))
		}
	}
	ofPrior := func(squares float64) float64 {
		variance := leastDeviation*leastDeviation + (r.SigmaMag*r.SigmaMag+1)*squares/entries
		return entries * math.Log(variance)
	}
	r.MagInit = ofPrior(squaredDistance) - ofPosterior
	r.MagOrig = ofPrior(squaredNorm) - ofPosterior
}

// A baseline is some examples, with their error without noise.
type baseline[T linalg.Float] struct {
	subset[T]
	plainError float64
}

// magVariance is that of magnitude-aware noise on a weight.
func magVariance(sigma, weight float64) float64 {
	return sigma*sigma*weight*weight + leastDeviation*leastDeviation
}

// deviations returns, as a state, the deviation of the noise on each weight. The function works on scaled weights.
func (m *Meter[T]) deviations(weights []float64, deviation func(weight float64) float64) []T {
	listed := make([]float64, len(weights))
	for _, array := range m.Arrays {
		inverse := 1 / array.Scale
		for k := array.From; k < array.To; k++ {
			listed[k] = deviation(array.Scale*weights[k]) * inverse
		}
	}
	return m.network.State(listed)
}

// noisyError is the mean error over the draws.
func (m *Meter[T]) noisyError(on subset[T], state, deviations []T) float64 {
	rates := make([]float64, len(m.noise))
	m.par.For(len(m.noise), func(draw int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		noisy := scratch.Vector(len(state))
		linalg.Affine(noisy, m.noise[draw], deviations, state)
		rates[draw] = errorRate(on.margins(m.par, noisy))
	})
	return stat.Mean(rates, nil)
}
