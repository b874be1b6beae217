package gp

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/rkhs"
)

// families are tried from the smoothest on, each from where the last one ended.
var families = []rkhs.Family{rkhs.Gaussian, rkhs.Matern72, rkhs.Matern52}

const (
	// hopeless is the fall in weight, from one family to the next, after which no rougher one is tried.
	hopeless = 2
	// A search ends when its steps gain less than 1% in the likelihood, and a first rough one much sooner.
	tolerance, roughTolerance = 0.01, 10

	// fewNumbers is the size up to which a sample has many local optima, and further searches cost little.
	fewNumbers = 150
	// From manyNumbers on, a search on a third of them goes ahead, at a small share of the cost.
	manyNumbers = 450
	// A noise above this may be a ripple that the third was too sparse to show.
	suspectLogNoise = -7

	// A search starts at a fifth of the range for one input, or else at the whole range, and with little noise.
	shortLogLength, longLogLength = -1.7, 0
	startLogNoise                 = -10
)

// tune returns a fit to the sample for each family that is worth one, at its most probable parameters.
func tune(par linalg.Parallel, s *sample) (members []*member, err error) {
	found := explore(par, s, families[0])
	if len(s.observed) <= fewNumbers {
		found = straighten(found, lossOn(par, s, families[0]), s)
	}
	for i, family := range families {
		if i > 0 {
			found = found.minimize(lossOn(par, s, family), tolerance)
		}
		m, err := newMember(par, prior{family: family, parameters: found.x}, s)
		if err != nil {
			return nil, err
		}
		members = append(members, m)
		if i > 0 && m.merit() < members[i-1].merit()-math.Log(hopeless) {
			break
		}
	}
	return members, nil
}

func lossOn(par linalg.Parallel, s *sample, family rkhs.Family) objective {
	lower := linalg.New[float64](len(s.observed), len(s.observed))
	return func(x []float64) (float64, func() []float64) {
		post := prior{family, x, s.floor()}.condition(par, s, lower)
		if post == nil {
			return math.Inf(1), nil
		}
		return post.loss, func() []float64 { return post.gradient(par) }
	}
}

// explore searches for a family's parameters with nothing known of them.
// It comes from short lengths, since from long ones it may settle on a trend and call the rest noise.
func explore(par linalg.Parallel, s *sample, family rkhs.Family) search {
	loss, numbers := lossOn(par, s, family), len(s.observed)
	short := shortLogLength + math.Log(float64(s.z.Cols))/2 // Rows lie further apart the more inputs they have.
	switch {
	case numbers <= fewNumbers:
		return better(descend(short, loss, s), descend(longLogLength, loss, s))
	case numbers < manyNumbers:
		return descend(short, loss, s)
	}
	part, _ := s.part(numbers / 3)
	ahead := explore(par, part, family)
	linalg.Scale(ahead.inverse.Data, ahead.inverse.Data, 1./3)
	found := ahead.minimize(loss, tolerance)
	noisiest := slices.Max(parameters(found.x).logNoises())
	if math.IsInf(found.value, 1) || noisiest > suspectLogNoise {
		return better(found, descend(short, loss, s))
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

// descend searches from one length for all inputs. At first the noises can only move together.
// Free from the start, one input's would often grow until its derivatives counted for nothing, and stay there.
func descend(logLength float64, loss objective, s *sample) search {
	guess, entries := inverseCurvatures(s), s.targets.Cols
	found := newSearch(newParameters(s.z.Cols, logLength, 0, startLogNoise), guess)
	first := len(guess) - len(guess.logNoises())
	ofNoises := func() matrix { return found.inverse.Block(first, first+entries, first, first+entries) }
	for entry := range entries {
		copy(ofNoises().Row(entry), slices.Repeat([]float64{guess[first] / float64(3*entries)}, entries))
	}
	found = found.minimize(loss, roughTolerance)
	for entry := range entries {
		ofNoises().Row(entry)[entry] += guess[first]
	}
	return found.minimize(loss, tolerance)
}

// inverseCurvatures guesses at the diagonal of the loss's inverse Hessian. The curvature grows with the numbers
// for each input, and is far less in a log noise.
func inverseCurvatures(s *sample) parameters {
	const flatter = 30
	unit := float64(s.z.Cols) / float64(len(s.observed))
	return newParameters(s.z.Cols, unit, unit, flatter*unit)
}

// straighten searches on without warps, and keeps to that unless each of them gains 1 in the loss on average, as
// Akaike's criterion asks. On few rows they would otherwise follow chance, and spoil predictions at the edges.
func straighten(found search, loss objective, s *sample) search {
	x, guess := slices.Clone(parameters(found.x)), inverseCurvatures(s)
	clear(x.warps())
	clear(guess.warps()) // A parameter with no inverse curvature never moves.
	straight := newSearch(x, guess).minimize(loss, tolerance)
	if straight.value < found.value+float64(len(x.warps())) {
		return straight
	}
	return found
}
