package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A blend averages members that have seen the same sample.
type blend struct {
	members []*member
	// weights are the members' shares in the means, and deviationWeights those in the deviations.
	weights, deviationWeights []float64
	// widening multiplies the deviations.
	widening float64
}

func newBlend(members []*member) blend {
	b := blend{
		members: members,
		weights: softmax(members, 1),
		// A smooth kernel that wins is often too sure of itself, so the others count for more in the deviations.
		deviationWeights: softmax(members, 0.5),
		widening:         1,
	}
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
// It is not done for each member, since one with little weight has errors far larger than the blend's.
func (b blend) calibrate() float64 {
	const (
		// exactRows more rows count as fitting their deviations exactly, lest a few lucky ones shrink them.
		exactRows = 3
		// The parameters were tuned on the left-out rows too, which flatters the errors. At so many numbers for each
		// input that doubles the variance: the value that brings small designs of standard formulas to 95% coverage.
		numbersPerInput = 30
	)
	s := b.members[0].sample
	leftOut := b.combine(func(m *member) Prediction { return m.leftOut })
	squares := 0.0
	for i, deviation := range leftOut.Deviations {
		standardized := (leftOut.Means.Row(i)[0] - s.targets.Row(i)[0]) / deviation
		squares += standardized * standardized
	}
	rows := float64(s.z.Rows)
	calibration := max(squares/rows, (squares+exactRows)/(rows+exactRows))
	optimism := 1 + numbersPerInput*float64(s.z.Cols)/float64(len(s.observed))
	return math.Sqrt(calibration * optimism)
}

// combine averages what each member predicts. Their errors go together, so their deviations add as their means do.
// The variance of their means adds to that, and is most of it where they disagree, as they may outside the rows.
func (b blend) combine(predict func(*member) Prediction) Prediction {
	own := make([]Prediction, len(b.members))
	for k, m := range b.members {
		own[k] = predict(m)
	}
	rows, cols := own[0].Means.Rows, own[0].Means.Cols
	sum := Prediction{linalg.New[float64](rows, cols), make([]float64, rows)}
	for k := range own {
		linalg.Axpy(sum.Means.Data, own[k].Means.Data, b.weights[k])
		linalg.Axpy(sum.Deviations, own[k].Deviations, b.deviationWeights[k])
	}
	for i, within := range sum.Deviations {
		between := 0.0
		for k := range own {
			apart := own[k].Means.Row(i)[0] - sum.Means.Row(i)[0]
			between += b.deviationWeights[k] * apart * apart
		}
		sum.Deviations[i] = b.widening * math.Hypot(within, math.Sqrt(between))
	}
	return sum
}
