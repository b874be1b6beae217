package gp

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A member is one prior's fit. Its posterior and its surfaces work within its frame.
type member struct {
	*posterior
	frame *frame
	// fitted gives the predictions. It is the posterior's own surface, unless that has seen only a part of the rows.
	fitted  surface
	leftOut Prediction
	// These are the mean squared errors on left-out values, and on left-out values and derivatives together.
	valueError, totalError float64
	// expectedError is the mean of its own variance, among and around the rows.
	expectedError float64
	// roughGain is what a rough kernel gains over the Gaussian in the log likelihood, twice over for each number.
	// That compares with the log of a squared error. It shows a kink that the errors may miss.
	roughGain float64
	// valueFloor is the least noise that any value was given, as a share of the amplitude.
	valueFloor float64
}

var errRounding = errors.New("float64 cannot fit the rows: look for a cell far larger than the rest of its column")

// newMember fits a prior in a frame, and raises its floor tenfold for as long as rounding calls for that.
func newMember(par linalg.Parallel, p prior, f *frame, s *sample) (*member, error) {
	lower := linalg.New[float64](len(s.observed), len(s.observed))
	inFrame := f.sample(s)
	for p.floor = s.floor(); p.floor < 1; p.floor *= 10 {
		post := p.condition(par, inFrame, lower)
		if post == nil {
			continue
		}
		leftOut, ok := post.leaveOut(par)
		if !ok {
			continue
		}
		f.undo(s.z, leftOut.Means)
		m := &member{
			posterior:  post,
			frame:      f,
			fitted:     post.surface(post.mean, post.alpha),
			leftOut:    leftOut,
			valueError: s.values().meanSquaredError(leftOut),
			totalError: s.meanSquaredError(leftOut),
			valueFloor: p.floor,
		}
		deviations := m.predict(par, m.fitted, s.probes()).Deviations
		m.expectedError = floats.Dot(deviations, deviations) / float64(len(deviations))
		if m.totalError+m.expectedError < math.Inf(1) && slices.Min(leftOut.Deviations) > 0 {
			return m, nil
		}
	}
	return nil, errRounding
}

// predict returns one of the member's surfaces at rows of scaled inputs, with the deviations of a new value there.
func (m *member) predict(par linalg.Parallel, s surface, z matrix) Prediction {
	p := m.posterior.predict(par, s, m.frame.inputs(z))
	m.frame.undo(z, p.Means)
	return p
}

// meanSquaredError is a prediction's on the sample's numbers. It counts as no less than their own rounding.
func (s *sample) meanSquaredError(p Prediction) float64 {
	sum := 0.0
	for _, o := range s.observed {
		miss := p.Means.Row(o.Point)[o.Entry] - s.targets.Row(o.Point)[o.Entry]
		sum += miss * miss
	}
	return max(sum/float64(len(s.observed)), grain*grain)
}

// warpHandicap lowers the merit of warps, which look better on the rows than they are between them.
// It was chosen on standard test functions.
const warpHandicap = 1

// merit is the log of the member's weight in a blend, up to a constant. That weight is inverse to two measures of its
// squared error. The left-out one sees a kernel that swings at the edge of the rows, by the derivatives there.
// The expected one sees the places that have no rows, where a warp may magnify any error.
func (m *member) merit() float64 {
	merit := -math.Log(m.totalError) - math.Log(m.expectedError) + m.roughGain
	if m.isWarped() || m.frame != nil && m.frame.earlier.isWarped() {
		merit -= warpHandicap
	}
	return merit
}

// best returns the member with the most merit.
func best(members []*member) *member {
	merits := make([]float64, len(members))
	for k, m := range members {
		merits[k] = m.merit()
	}
	return members[floats.MaxIdx(merits)]
}
