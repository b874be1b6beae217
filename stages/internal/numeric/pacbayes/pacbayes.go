// Package pacbayes certifies the error of a dense network with random weights, by Maurer's PAC-Bayes bound.
//
// Start at Certify. It takes a Posterior, and is all that the guarantee rests on, with sample.go and normal.go.
// A Search only looks for a good posterior: a fault there can loosen a certificate, but cannot void it.
// It runs trials (search.go) of a descent (descent.go) on layers (learner.go) that see the rows encoded (features.go).
package pacbayes

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/certificate"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Layer is a dense layer, and what follows it. It must not depend on the rows.
type Layer struct {
	Inputs int
	// Start holds the initial weights, which are the prior's means. It has a column for each output, and a row
	// for each input. Any biases are one more row.
	Start       linalg.Matrix[float64]
	Activations []nn.Activation
}

// A layer's prior deviation is one of a grid, which is fixed before any row is seen.
// Its points are a factor e^gridStep apart, and point 0 is the deviation of He's initial weights.
const (
	lowestPoint, highestPoint = -15, 16
	gridPoints                = highestPoint - lowestPoint + 1
	gridStep                  = 0.25
)

func (l Layer) deviationAt(point float64) float64 {
	return math.Sqrt(2/float64(l.Inputs)) * math.Exp(point*gridStep)
}

// A Gaussian is a layer whose weights are independent and normal.
type Gaussian struct {
	Layer
	// Mean and Deviation are laid out as Start is.
	Mean, Deviation linalg.Matrix[float64]
	// point is the prior's place in the grid.
	point int
}

func (g Gaussian) priorDeviation() float64 { return g.deviationAt(float64(g.point)) }

// PriorDeviations is laid out as Start is. They are all the same.
func (g Gaussian) PriorDeviations() linalg.Matrix[float64] {
	return linalg.Shape(slices.Repeat([]float64{g.priorDeviation()}, len(g.Start.Data)), g.Start.Rows, g.Start.Cols)
}

// A Posterior is a network with random weights. With one output, it gives the second class where that is positive.
type Posterior []Gaussian

// KL is the posterior's divergence from the prior.
func (p Posterior) KL() (sum float64) {
	for _, g := range p {
		prior := g.priorDeviation()
		for i, mean := range g.Mean.Data {
			shift := (mean - g.Start.Data[i]) / prior
			ratio := g.Deviation.Data[i] / prior
			sum += (shift*shift+ratio*ratio-1)/2 - math.Log(ratio)
		}
	}
	return sum
}

// A Certificate bounds the chance that weights from a posterior put a new row in the wrong class.
type Certificate struct {
	Bound, KL float64
	Sampled
}

// theoremShare is the share of delta that goes to the theorem. The rest covers the sampling of the error.
const theoremShare = 5.0 / 7

// Certify returns a bound that fails with a chance of delta at most, over independent rows and the draws.
// The posterior may depend on the rows in any way. It must not depend on the draws.
func Certify(par linalg.Parallel, p Posterior, rows data.Examples, delta float64, draws Draws) Certificate {
	c := Certificate{KL: p.KL(), Sampled: p.Sample(par, rows, draws)}
	// Hoeffding's inequality in this form needs independent draws, but not that they have the same mean.
	onRows := certificate.KLInverse(c.Error, -math.Log((1-theoremShare)*delta)/float64(c.Draws))
	c.Bound = maurer(onRows, c.KL, len(p), rows.Len(), delta)
	return c
}

// maurer is the bound from a posterior's error on n rows. It pays for the choice of each layer's point in the grid.
func maurer(onRows, kl float64, layers, n int, delta float64) float64 {
	choices := float64(layers) * math.Log(gridPoints)
	confidence := math.Log(2*math.Sqrt(float64(n))) - math.Log(theoremShare*delta)
	return certificate.KLInverse(onRows, (kl+choices+confidence)/float64(n))
}

// affine sets y to scale·x·weights, where a last row of weights that x has no column for is the biases.
func affine[T linalg.Float](par linalg.Parallel, scale T, x, weights, y linalg.Matrix[T]) {
	var keep T // the factor on what y holds
	if weights.Rows > x.Cols {
		keep = scale
		for i := range y.Rows {
			copy(y.Row(i), weights.Row(x.Cols))
		}
	}
	linalg.Gemm(par, scale, x, weights.Band(0, x.Cols), keep, y)
}
