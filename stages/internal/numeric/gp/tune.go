package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// families go from the smoothest to the roughest.
var families = []rkhs.Family{rkhs.Gaussian, rkhs.Matern72, rkhs.Matern52}

const (
	// A search ends when its steps gain less than this in the loss, for each number. That is 2% in a variance.
	tolerancePerNumber = 0.01

	// extremeWarp makes the bend 50 times as steep at one end of the values as at the other.
	extremeWarp = 4
	// strongWarps is a norm of all the warps, and closeError the square of 1% of the values' range.
	strongWarps, closeError = 1, 1e-4
)

// A tuner searches for the parameters of one family on one sample.
type tuner struct {
	par    linalg.Parallel
	sample *sample
	family rkhs.Family
	// straight holds every warp at zero.
	straight bool
}

// A tuned is a member with the search that found it, from which others may go on.
type tuned struct {
	*member
	tuner tuner
	found search
}

// tune returns the fits to a sample that are worth blending, each at its most probable parameters.
// The Gaussian kernel is tried with warps and without. The better leads to rougher kernels, and to a frame.
func tune(par linalg.Parallel, s *sample, mayRotate bool) (members []*member, err error) {
	smooth, err := tuner{par: par, sample: s, family: families[0]}.tuneWarps()
	if err != nil {
		return nil, err
	}
	for _, fit := range smooth {
		members = append(members, fit.member)
	}
	for _, fit := range smooth {
		rougher, err := fit.roughen()
		if err != nil {
			return nil, err
		}
		members = append(members, rougher...)
		if rougher[0].totalError > fit.totalError { // The function is smooth, so the other fit would gain no more.
			break
		}
	}
	if !mayRotate {
		return members, nil
	}
	if rotated := smooth[0].rotate(); rotated != nil {
		members = append(members, rotated)
	}
	return members, nil
}

// tuneWarps returns those of the fits with warps and without that are worth keeping, the better first.
func (t tuner) tuneWarps() ([]tuned, error) {
	warped, err := t.fit(t.explore())
	if err != nil {
		return nil, err
	}
	if warped.hasSureWarps() {
		return []tuned{warped}, nil
	}
	t.straight = true
	straight, _ := t.fit(t.explore())
	switch {
	case straight.member == nil:
		return []tuned{warped}, nil
	case warped.hasExtremeWarp() && straight.valueError < warped.valueError:
		// Where many values tie at one end, as clipped ones do, the likelihood gains from any bend however steep.
		return []tuned{straight}, nil
	case straight.merit() > warped.merit():
		return []tuned{straight, warped}, nil
	}
	return []tuned{warped, straight}, nil
}

// hasSureWarps reports whether a second search, which is costly on many numbers, may be left out.
// There warps seldom follow chance. On fewer numbers they must also be strong, and fit closely.
func (m *member) hasSureWarps() bool {
	numbers := len(m.sample.observed)
	fitsClosely := floats.Norm(m.warps(), 2) > strongWarps && m.totalError < closeError
	return !m.hasExtremeWarp() && (numbers >= manyNumbers || numbers > fewNumbers && fitsClosely)
}

// roughen tunes each rougher family from where the last one ended, until one does worse.
func (earlier tuned) roughen() (members []*member, err error) {
	t, last := earlier.tuner, earlier
	for _, t.family = range families[1:] {
		next, err := t.fit(t.minimize(last.found, t.tolerance()))
		if err != nil {
			return nil, err
		}
		if !next.hasExtremeWarp() { // Its likelihood may come from ties.
			next.roughGain = 2 * (earlier.loss - next.loss) / float64(len(t.sample.observed))
		}
		members = append(members, next.member)
		if next.merit() < last.merit() {
			break
		}
		last = next
	}
	return members, nil
}

// rotate tunes the same kernel again in a frame, with the inputs' warps as they are. It returns nil if there is none.
func (earlier tuned) rotate() *member {
	f := newFrame(earlier.posterior)
	if f == nil {
		return nil
	}
	t := earlier.tuner
	guess := t.inverseCurvatures()
	clear(guess.warps()[1:])
	t.sample = f.sample(t.sample)
	found := t.minimize(newSearch(f.start(), guess), t.tolerance())
	m, _ := newMember(t.par, prior{family: t.family, parameters: found.x}, f, earlier.tuner.sample)
	return m
}

func (t tuner) tolerance() float64 { return tolerancePerNumber * float64(len(t.sample.observed)) }

func (t tuner) fit(found search) (tuned, error) {
	m, err := newMember(t.par, prior{family: t.family, parameters: found.x}, nil, t.sample)
	return tuned{m, t, found}, err
}

// minimize goes on with a search of the posterior's loss.
func (t tuner) minimize(from search, tolerance float64) search {
	var memory scratch
	defer memory.Release()
	s, n := t.sample, len(t.sample.observed)
	lower := linalg.Shape(memory.Zeros(n*n), n, n)
	loss := func(x []float64) (float64, func() []float64) {
		post := prior{t.family, x, s.floor()}.condition(t.par, s, lower)
		if post == nil {
			return math.Inf(1), nil
		}
		return post.loss, func() []float64 { return post.gradient(t.par) }
	}
	return from.minimize(loss, tolerance)
}

// inverseCurvatures guesses at the diagonal of the loss's inverse Hessian. The curvature grows with the numbers
// for each input, and is far less in a log noise. A parameter whose entry is zero never moves.
func (t tuner) inverseCurvatures() parameters {
	const flatter = 30
	unit := float64(t.sample.z.Cols) / float64(len(t.sample.observed))
	guess := newParameters(t.sample.z.Cols, unit, unit, flatter*unit)
	if t.straight {
		clear(guess.warps())
	}
	return guess
}

func (p parameters) hasExtremeWarp() bool { return math.Abs(p.warps()[0]) > extremeWarp }
