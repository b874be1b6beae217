package pacbayes

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A learner is a layer's posterior in training, in units of its prior's deviation s.
// Its means are s·mean, along the directions of its encoding. Its deviations are s·e^spread, one for each group.
type learner struct {
	Layer
	encoding
	start        matrix // the prior's means, along the directions
	mean, spread parameter
	point        scalar

	// forward leaves these for backward.
	ratio            matrix // e^(2·spread)
	x, squares, h    matrix
	varianceSlope    matrix // the derivative of h in its variance
	activationSlopes [][]float32
}

// These are Adam's rates at the first step.
const meanRate, spreadRate, pointRate = 0.14, 0.1, 0.15

// newLearner starts at the prior.
func newLearner(l Layer, e encoding, point float64) *learner {
	cols := l.Start.Cols
	t := &learner{
		Layer: l, encoding: e,
		start:  e.project(linalg.Shape(linalg.Convert[float32](l.Start.Data), l.Start.Rows, cols)),
		mean:   newParameter(e.rates, cols),
		spread: newParameter(slices.Repeat([]float64{spreadRate}, len(e.members)), cols),
		point:  scalar{value: point},
		ratio:  linalg.New[float32](len(e.members), cols),
	}
	linalg.Scale(t.mean.value.Data, t.start.Data, 1/t.scale())
	return t
}

// scale is s.
func (t *learner) scale() float32 { return float32(t.deviationAt(t.point.value)) }

// forward returns a draw of the activations. Squares holds the sums of the squared inputs over each group.
func (t *learner) forward(par linalg.Parallel, scratch *memory, x, squares matrix, noise []float32) matrix {
	s, cols := t.scale(), t.start.Cols
	t.x, t.squares = x, squares
	t.h, t.varianceSlope = scratch.Matrix(x.Rows, cols), scratch.Matrix(x.Rows, cols)
	linalg.Exponential(t.ratio.Data, t.spread.value.Data, 2)
	affine(par, s, x, t.mean.value, t.h)
	affine(par, s*s, squares, t.ratio, t.varianceSlope)
	linalg.AddNoiseWithSlope(t.h.Data, t.varianceSlope.Data, noise)

	y := scratch.Matrix(x.Rows, cols)
	copy(y.Data, t.h.Data)
	t.activationSlopes = t.activationSlopes[:0]
	for _, activation := range t.Activations {
		slope := scratch.Vector(len(y.Data))
		nn.Activate(activation, y.Data, slope)
		t.activationSlopes = append(t.activationSlopes, slope)
	}
	return y
}

// backward sets the gradients of loss + penalty·KL, from the loss's gradient in the activations, which it overwrites.
// If asked, it returns the loss's gradient in the inputs, which must each be a direction and a group.
func (t *learner) backward(par linalg.Parallel, scratch *memory, delta matrix, penalty float32, wantsDX bool) matrix {
	s := t.scale()
	for _, slope := range t.activationSlopes {
		linalg.Mul(delta.Data, delta.Data, slope)
	}
	dVariance := t.varianceSlope
	linalg.Mul(dVariance.Data, dVariance.Data, delta.Data)

	// The KL's gradient in mean is mean − start/s. A larger s scales all of h, and shrinks start/s.
	dMean := t.mean.gradient
	linalg.Scale(dMean.Data, t.mean.value.Data, penalty)
	linalg.Axpy(dMean.Data, t.start.Data, -penalty/s)
	t.point.gradient = gridStep * (linalg.Dot(delta.Data, t.h.Data) + linalg.Dot(dMean.Data, t.start.Data)/float64(s))
	addAffineGradient(par, s, t.x, delta, dMean)

	// The KL's gradient in spread is ratio − 1, for each member of the group.
	dSpread := t.spread.gradient
	clear(dSpread.Data)
	addAffineGradient(par, 2*s*s, t.squares, dVariance, dSpread)
	for group, count := range t.members {
		row := dSpread.Row(group)
		pull := penalty * float32(count)
		linalg.Shift(row, row, pull)
		linalg.Mul(row, row, t.ratio.Row(group))
		linalg.Shift(row, row, -pull)
	}

	if !wantsDX {
		return matrix{}
	}
	dx := scratch.Matrix(t.x.Rows, t.x.Cols)
	linalg.Gemm(par, 2*s*s, dVariance, t.ratio.Band(0, t.x.Cols).T(), 0, dx)
	linalg.Mul(dx.Data, dx.Data, t.x.Data)
	linalg.Gemm(par, s, delta, t.mean.value.Band(0, t.x.Cols).T(), 1, dx)
	return dx
}

// addAffineGradient adds the gradient in affine's weights, given that in its result.
func addAffineGradient(par linalg.Parallel, scale float32, x, delta, gradient matrix) {
	linalg.Gemm(par, scale, x.T(), delta, 1, gradient.Band(0, x.Cols))
	if gradient.Rows > x.Cols {
		for i := range delta.Rows {
			linalg.Axpy(gradient.Row(x.Cols), delta.Row(i), scale)
		}
	}
}

// step follows the gradients. The prior either moves too, or goes to its nearest point of the grid.
func (t *learner) step(p pace, movePrior bool) {
	t.mean.step(p)
	t.spread.step(p)
	if movePrior {
		t.point.step(p, pointRate)
		t.point.value = min(max(t.point.value, lowestPoint), highestPoint)
	} else {
		t.point.value = math.Round(t.point.value)
	}
}

// shift returns the means less the prior's, along the directions and in units of s.
func (t *learner) shift() matrix {
	shift := t.mean.value.Clone()
	linalg.Axpy(shift.Data, t.start.Data, -1/t.scale())
	return shift
}

// kl is the layer's at the last forward, roughly where inputs are shrunk.
func (t *learner) kl() float64 {
	shift := t.shift().Data
	twiceKL := linalg.Dot(shift, shift)
	for group, count := range t.members {
		ratios := t.ratio.Row(group)
		for i, spread := range t.spread.value.Row(group) {
			twiceKL += float64(count) * float64(ratios[i]-1-2*spread)
		}
	}
	return max(0, twiceKL/2) + shrinkCost(t.shrink, t.start.Cols)
}

// gaussian returns the posterior of each weight.
func (t *learner) gaussian() Gaussian {
	t.point.value = math.Round(t.point.value)
	g := Gaussian{Layer: t.Layer, Mean: t.Start.Clone(), Deviation: t.Start.Clone(), point: int(t.point.value)}
	s := t.deviationAt(t.point.value)
	shift := t.expand(t.shift())
	for j, shrink := range t.shrink {
		spreads := t.spread.value.Row(t.groups[j])
		for i, start := range t.Start.Row(j) {
			g.Mean.Row(j)[i] = shrink * (start + s*float64(shift.Row(j)[i]))
			g.Deviation.Row(j)[i] = shrink * s * math.Exp(float64(spreads[i]))
		}
	}
	return g
}
