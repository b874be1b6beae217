package gp

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// A search that another follows ends much sooner.
	roughTolerance = 10

	// fewNumbers is the size up to which a sample has many local optima, and further searches cost little.
	fewNumbers = 150
	// From manyNumbers on, a search on a third of them goes ahead, at a small share of the cost.
	manyNumbers = 450
	// A noise above this may be a ripple that the third was too sparse to show.
	suspectLogNoise = -7

	// Searches start from a fifth of the range and a noise of under 1% of the deviation, or from the range and 14%.
	fifthOfRange                  = -1.7
	slightLogNoise, clearLogNoise = -10, -4
	// A search that doubts the derivatives starts with more noise than signal in them, and 5% on the values.
	drowningLogNoise, valueLogNoise = 2, -6
)

// A start is one length for all inputs, and one noise for all numbers.
type start struct{ logLength, logNoise float64 }

// explore searches with nothing known of the parameters. Very noisy derivatives can lead it to call the values noise
// too. So where it finds much noise, it starts again from the values, and lets the derivatives earn their place.
func (t tuner) explore() search {
	found := t.trustDerivatives()
	if !t.sample.hasDerivatives() || found.noisiest() < clearLogNoise {
		return found
	}
	doubting := newParameters(t.sample.z.Cols, t.shortLogLength(), 0, drowningLogNoise)
	doubting.logNoises()[0] = valueLogNoise
	return better(found, t.minimize(newSearch(doubting, t.inverseCurvatures()), t.tolerance()))
}

// shortLogLength grows with the inputs, since rows lie further apart the more they have.
func (t tuner) shortLogLength() float64 { return fifthOfRange + math.Log(float64(t.sample.z.Cols))/2 }

func (s search) noisiest() float64 { return slices.Max(parameters(s.x).logNoises()) }

// trustDerivatives starts with one noise for all numbers. From long lengths it may settle on a trend and call the rest
// noise, so it comes from short ones. From there it may take noise for ripples, unless many derivatives show which.
func (t tuner) trustDerivatives() search {
	s, numbers := t.sample, len(t.sample.observed)
	exact := start{logLength: t.shortLogLength(), logNoise: slightLogNoise}
	noisy := start{logLength: 0, logNoise: clearLogNoise}
	if numbers < manyNumbers {
		found := t.descend(exact)
		hasFewDerivatives := numbers < 2*s.z.Rows
		if numbers <= fewNumbers || hasFewDerivatives {
			return better(found, t.descend(noisy))
		}
		return found
	}
	onPart := t
	onPart.sample, _ = s.part(numbers / 3)
	ahead := onPart.explore()
	linalg.Scale(ahead.inverse.Data, ahead.inverse.Data, 1./3) // The curvature grows with the numbers.
	found := t.minimize(ahead, t.tolerance())
	if math.IsInf(found.value, 1) || found.noisiest() > suspectLogNoise {
		return better(found, t.descend(exact))
	}
	return found
}

// better prefers the first search, unless the second has ended clearly lower.
func better(first, second search) search {
	if second.value < first.value-roughness {
		return second
	}
	return first
}

// descend searches from a start. At first the noises can only move together.
// Free all along, one input's would often grow until its derivatives counted for nothing, and stay there.
func (t tuner) descend(from start) search {
	const stiffness = 3 // The noises' common move is this much more cautious than the mean of their own.
	guess := t.inverseCurvatures()
	found := newSearch(newParameters(t.sample.z.Cols, from.logLength, 0, from.logNoise), guess)

	// Noises move together while their block of the inverse Hessian has equal entries.
	first, entries := len(guess)-len(guess.logNoises()), t.sample.targets.Cols
	ofNoises := func() matrix { return found.inverse.Block(first, first+entries, first, first+entries) }
	together := slices.Repeat([]float64{guess[first] / float64(stiffness*entries)}, entries)
	for entry := range entries {
		copy(ofNoises().Row(entry), together)
	}
	found = t.minimize(found, roughTolerance)

	for entry := range entries {
		ofNoises().Row(entry)[entry] += guess[first]
	}
	return t.minimize(found, t.tolerance())
}
