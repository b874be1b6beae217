package gp

import "math"

// The parameters' priors are normal. A length is expected near e times its input's range, give or take
// a factor of twenty. Warps stay near zero unless the data ask for them.
const (
	lengthMean         = 1
	lengthDeviation    = 3
	inputWarpDeviation = 0.5
	valueWarpDeviation = 1
)

// An input's signal is the variance 1/length² that the kernel allows its derivatives. It is expected to be at least
// e² times their noise, or the values' noise if that is less. Otherwise, on a sum of one term for each input, the
// likelihood gains from calling a rough term noise, since the derivatives of the others then fit exactly.
const (
	leastLogSignalToNoise = 2
	signalDeviation       = 0.3
)

// penalty returns the negative log of the parameters' prior, and its gradient. A noise is free above the floor.
// Below it the likelihood is flat, and a noise that had drifted far would never come back for the next kernel.
func (s *system) penalty() (penalty float64, gradient parameters) {
	normal := func(excess, deviation float64) (slope float64) {
		slope = excess / (deviation * deviation)
		penalty += slope * excess / 2
		return slope
	}
	gradient = make(parameters, len(s.parameters))
	gradient.warps()[0] = normal(s.warps()[0], valueWarpDeviation)
	for m := range s.inputs() {
		gradient.logLengths()[m] = normal(s.logLengths()[m]-lengthMean, lengthDeviation)
		gradient.warps()[1+m] = normal(s.warps()[1+m], inputWarpDeviation)
	}
	logNoises := s.logNoises()
	for entry, logNoise := range logNoises {
		gradient.logNoises()[entry] = normal(min(0, logNoise-math.Log(s.floor)), 1)
	}

	for m, derivatives := range s.sample.derivativesByInput() {
		if derivatives == 0 {
			continue
		}
		lesser := 1 + m
		if logNoises[0] < logNoises[lesser] {
			lesser = 0
		}
		logSignalToNoise := -2*s.logLengths()[m] - logNoises[lesser]
		slope := normal(max(0, leastLogSignalToNoise-logSignalToNoise), signalDeviation)
		gradient.logLengths()[m] += 2 * slope
		gradient.logNoises()[lesser] += slope
	}
	return penalty, gradient
}
