package gp

import (
	"errors"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A member is one kernel's fit.
type member struct {
	*posterior
	// fitted gives the predictions. It is the posterior's own surface, unless that has seen only a part of the rows.
	fitted  surface
	leftOut Prediction
	// These are the mean squared errors on left-out values, and on left-out values and derivatives together.
	valueError, totalError float64
	// valueFloor is the least noise that any value was given, as a share of the amplitude.
	valueFloor float64
}

var errRounding = errors.New("float64 cannot fit the rows: look for a cell far larger than the rest of its column")

// newMember fits a prior, and raises its floor tenfold for as long as rounding calls for that.
func newMember(par linalg.Parallel, p prior, s *sample) (*member, error) {
	lower := linalg.New[float64](len(s.observed), len(s.observed))
	for p.floor = s.floor(); p.floor < 1; p.floor *= 10 {
		post := p.condition(par, s, lower)
		if post == nil {
			continue
		}
		leftOut, ok := post.leaveOut(par)
		if !ok {
			continue
		}
		m := &member{
			posterior:  post,
			fitted:     post.surface(post.mean, post.alpha),
			leftOut:    leftOut,
			valueError: s.values().meanSquaredError(leftOut),
			totalError: s.meanSquaredError(leftOut),
			valueFloor: p.floor,
		}
		if m.totalError < math.Inf(1) && slices.Min(leftOut.Deviations) > 0 {
			return m, nil
		}
	}
	return nil, errRounding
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

// merit is the log of the member's weight in a blend, up to a constant. That weight is inverse to two measures of a
// squared error: the left-out one, which counts twice, and the likelihood's, a geometric mean over the numbers.
//
// The likelihood is mostly about the middle of the rows, where a smooth kernel excels. Such a kernel may swing wildly
// at their edge, which the derivatives of a left-out row show more surely than its value does.
func (m *member) merit() float64 {
	logLikelihoodError := 2 * m.loss / float64(m.lower.Rows)
	return -2*math.Log(m.totalError) - logLikelihoodError
}
