package gp

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A member is one kernel's fit, and its place in the blend.
type member struct {
	*posterior
	// fitted gives the predictions. It is the posterior's own surface, unless that has seen only a part of the rows.
	fitted  surface
	leftOut Prediction
	// meanSquare is that of the errors on left-out values, and calibration that of those errors over their deviations.
	meanSquare, calibration float64
	// valueFloor is the least noise that any value was given, as a share of the amplitude.
	valueFloor float64
	// weight is its share of the blend's predictions, and say of the deviations.
	weight, say float64
}

var errRounding = errors.New("float64 cannot fit the rows: look for a cell far larger than the rest of its column")

// newMember fits a prior, and raises its floor if rounding calls for that.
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
		m := &member{posterior: post, fitted: post.surface(post.mean, post.alpha), leftOut: leftOut, valueFloor: p.floor}
		for i, deviation := range leftOut.Deviations {
			square := math.Pow(leftOut.Means.Row(i)[0]-s.targets.Row(i)[0], 2) / float64(s.z.Rows)
			m.meanSquare += square
			m.calibration += square / (deviation * deviation)
		}
		m.meanSquare = max(m.meanSquare, grain*grain)
		if m.calibration < math.Inf(1) {
			return m, nil
		}
	}
	return nil, errRounding
}

// widening multiplies the member's deviations, so that they fit its left-out errors. It also makes up for counting
// the parameters as known, though they were tuned on the same rows. The constants bring the coverage
// of small designs of standard formulas near 95%.
func (m *member) widening() float64 {
	const (
		priorRows       = 3 // count as fitting exactly, lest a few lucky rows shrink the deviations
		numbersPerInput = 9 // double the variance
	)
	rows := float64(m.sample.z.Rows)
	calibration := max(m.calibration, (rows*m.calibration+priorRows)/(rows+priorRows))
	return math.Sqrt(calibration * (1 + numbersPerInput*float64(m.inputs())/float64(m.lower.Rows)))
}

// merit is the log of the member's weight in a blend, up to a constant. It has two measures of a squared error: that on
// left-out values, and the likelihood's, as a geometric mean over all numbers. That is the steadier, so it counts more.
func (m *member) merit() float64 {
	const likelihoodPower = 4
	return -math.Log(m.meanSquare) - likelihoodPower*2*m.loss/float64(m.lower.Rows)
}

// weigh sets the shares of members that have seen the same sample. A smooth kernel that wins is often too sure
// of itself, so every kernel whose left-out errors are in the running has a say in the deviations.
func weigh(members []*member) {
	const halfSay = 5 // times the least mean squared error
	merits, says, least := make([]float64, len(members)), make([]float64, len(members)), math.Inf(1)
	for i, m := range members {
		merits[i], least = m.merit(), min(least, m.meanSquare)
	}
	for i, m := range members {
		ratio := m.meanSquare / (halfSay * least)
		says[i] = 1 / (1 + ratio*ratio)
	}
	for i, m := range members {
		m.weight = math.Exp(merits[i] - floats.LogSumExp(merits))
		m.say = says[i] / floats.Sum(says)
	}
}

// blend averages what each member predicts for so many rows. Their errors go together, so deviations add as means do.
// Where the members disagree by more than that, as they may outside the training rows, their spread is the deviation.
func blend(members []*member, rows int, predict func(*member) Prediction) Prediction {
	sum := Prediction{linalg.New[float64](rows, 1+members[0].inputs()), make([]float64, rows)}
	values := make([][]float64, len(members))
	for k, m := range members {
		own := predict(m)
		linalg.Axpy(sum.Means.Data, own.Means.Data, m.weight)
		linalg.Axpy(sum.Deviations, own.Deviations, m.say*m.widening())
		values[k] = column(own.Means, 0)
	}
	for i := range rows {
		spread := 0.0
		for k, m := range members {
			apart := values[k][i] - sum.Means.Row(i)[0]
			spread += m.say * apart * apart
		}
		sum.Deviations[i] = max(sum.Deviations[i], math.Sqrt(spread))
	}
	return sum
}
