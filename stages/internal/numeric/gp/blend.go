package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A blend averages members that have seen the same sample.
type blend struct {
	members []*member
	weights []float64 // are their shares in the means
	// widening multiplies the deviations.
	widening float64
}

func newBlend(members []*member) blend {
	b := blend{members: members, weights: softmax(members, 1), widening: 1}
	b.widening = b.calibrate()
	return b
}

// softmax returns shares in proportion to a power of e^merit.
func softmax(members []*member, power float64) []float64 {
	logs := make([]float64, len(members))
	for k, m := range members {
		logs[k] = power * m.merit()
	}
	logTotal := floats.LogSumExp(logs)
	shares := make([]float64, len(members))
	for k := range shares {
		shares[k] = math.Exp(logs[k] - logTotal)
	}
	return shares
}

// calibrate returns the factor that fits the blend's deviations to its own left-out errors.
// Its constants bring small designs of standard formulas to 95% coverage.
func (b blend) calibrate() float64 {
	const (
		// A few rows may be lucky or unlucky, so the factor goes only most of the way that they suggest.
		trust = 0.9
		// The parameters were tuned on the left-out rows too, which flatters the errors.
		// At so many rows for each input, that doubles the variance.
		withGradients, withoutGradients = 5, 30
	)
	s := b.members[0].sample
	leftOut := b.combine(func(m *member) Prediction { return m.leftOut })
	squares := 0.0
	for i, deviation := range leftOut.Deviations {
		standardized := (leftOut.Means.Row(i)[0] - s.targets.Row(i)[0]) / deviation
		squares += standardized * standardized
	}
	rows := float64(s.z.Rows)
	inputs := float64(s.z.Cols)
	known := (float64(len(s.observed)) - rows) / (rows * inputs) // the share of the derivatives
	optimism := 1 + (known*withGradients+(1-known)*withoutGradients)*inputs/rows
	return math.Sqrt(math.Pow(squares/rows, trust) * optimism)
}

// spreadPower evens out the weights in the variance of the members' means.
const spreadPower = 0.25

// combine averages what each member predicts. Their deviations all count alike, since the member that wins is often
// too sure of itself, and widening then sets their size. The variance of their means adds to that, and is most of it
// where they disagree, as they may outside the rows.
func (b blend) combine(predict func(*member) Prediction) Prediction {
	own := make([]Prediction, len(b.members))
	for k, m := range b.members {
		own[k] = predict(m)
	}
	rows, cols := own[0].Means.Rows, own[0].Means.Cols
	sum := Prediction{linalg.New[float64](rows, cols), make([]float64, rows)}
	for k := range own {
		linalg.Axpy(sum.Means.Data, own[k].Means.Data, b.weights[k])
		linalg.Axpy(sum.Deviations, own[k].Deviations, 1/float64(len(own)))
	}
	spread := softmax(b.members, spreadPower)
	for i, within := range sum.Deviations {
		between := 0.0
		for k := range own {
			apart := own[k].Means.Row(i)[0] - sum.Means.Row(i)[0]
			between += spread[k] * apart * apart
		}
		sum.Deviations[i] = b.widening * math.Hypot(within, math.Sqrt(between))
	}
	return sum
}
