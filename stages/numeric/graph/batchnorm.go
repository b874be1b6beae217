package graph

import (
	"errors"
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// These are PyTorch's defaults.
const (
	normEpsilon  = 1e-5
	normMomentum = 0.1
)

// BatchNorm is torch.nn.BatchNorm2d, or BatchNorm1d on a flat input.
// A step of training normalizes by the statistics of its batch, and all else by the running statistics.
func (g *Graph) BatchNorm(name string, x Value) Value {
	channels := []int{x.Channels}
	batches := Constant("num_batches_tracked", []int{}, 0)
	batches.Whole = true
	op := batchNormOp(x, inTraining)
	op.Form = Bilinear
	op.Buffers = []Array{Constant("running_mean", channels, 0), Constant("running_var", channels, 1), batches}
	return g.Add(name, x, op)
}

// BatchNormAlways keeps no running statistics, and normalizes over the batch in scores too.
func (g *Graph) BatchNormAlways(name string, x Value) Value {
	return g.Add(name, x, batchNormOp(x, always))
}

func batchNormOp(x Value, when coupling) Op {
	return Op{
		Float32:        &batchNorm[float32]{Shape: x.Shape},
		Float64:        &batchNorm[float64]{Shape: x.Shape},
		Out:            x.Shape,
		Weights:        affineArrays([]int{x.Channels}, nil),
		BackwardReadsX: true,
		AddsBase:       true,
		coupling:       when,
		inPlace:        true,
	}
}

// batchNorm is y = γ·(x − mean)·rstd + β for each channel, with a given mean and rstd. The weights are γ and then β.
type batchNorm[T linalg.Float] struct {
	Shape
	mean, rstd   []float64
	scale, shift []T // lines, for which y = scale∘x + shift
}

// channelMoments gives the mean and the variance that a channel is normalized by.
type channelMoments func(channel int) (mean, variance float64)

// withMoments returns the layer that normalizes by the given means and variances.
func (l *batchNorm[T]) withMoments(memory *linalg.Scratch[T], weights []T, moments channelMoments) batchNorm[T] {
	b := batchNorm[T]{Shape: l.Shape, mean: make([]float64, l.Channels), rstd: make([]float64, l.Channels)}
	for i := range l.Channels {
		mean, variance := moments(i)
		b.mean[i] = mean
		b.rstd[i] = 1 / math.Sqrt(variance+normEpsilon)
	}
	gamma, beta := weights[:l.Channels], weights[l.Channels:]
	scale := func(i int) float64 { return float64(gamma[i]) * b.rstd[i] }
	shift := func(i int) float64 { return float64(beta[i]) - scale(i)*b.mean[i] }
	b.scale = perChannel(memory, l.Shape, scale)
	b.shift = perChannel(memory, l.Shape, shift)
	return b
}

// Prepare takes the running statistics.
func (l *batchNorm[T]) Prepare(memory *linalg.Scratch[T], weights, buffers []T, _ bool) Layer[T] {
	running := func(i int) (mean, variance float64) {
		return float64(buffers[i]), float64(buffers[l.Channels+i])
	}
	return new(l.withMoments(memory, weights, running))
}

func (l *batchNorm[T]) Forward(c *Call[T]) {
	if c.Base.Rows == 0 {
		affine(c.Y.Data, c.X.Data, l.scale, l.shift)
		return
	}
	for at := 0; at < len(c.Y.Data); at += len(l.scale) {
		linalg.AffinePlus(c.Y.Data[at:][:len(l.scale)], c.X.Data[at:], l.scale, l.shift, c.Base.Data[at:])
	}
}

func (l *batchNorm[T]) Backward(c *Call[T]) {
	if c.WantsDWeights() {
		sums := make([]float64, 2*l.Channels)
		addProducts(c.Scratch, l.Shape, sums, c.DY.Data, c.X.Data)
		l.addGradient(c.DWeights(), sums)
	}
	scaleBy(c.DX.Data, c.DY.Data, l.scale)
}

// Tangent writes ty = scale∘tx + tscale∘x + tshift. The scale and the shift are linear in the weights,
// so their tangents are those of the layer with TWeights.
func (l *batchNorm[T]) Tangent(c *Call[T]) {
	tangent := c.withTWeights.(*batchNorm[T])
	affine2(c.TY.Data, c.TX.Data, l.scale, c.X.Data, tangent.scale, tangent.shift)
}

// Curve writes dx = tscale∘dy, and adds rstd·Σdy·tx to γ's gradient.
func (l *batchNorm[T]) Curve(c *Call[T]) {
	if c.WantsDWeights() {
		sums := make([]float64, 2*l.Channels)
		addProducts(c.Scratch, l.Shape, sums, c.DY.Data, c.TX.Data)
		dgamma := c.DWeights()
		for channel, rstd := range l.rstd {
			dgamma[channel] += T(sums[l.Channels+channel] * rstd)
		}
	}
	scaleBy(c.DX.Data, c.DY.Data, c.withTWeights.(*batchNorm[T]).scale)
}

// addGradient turns each channel's Σdy and Σdy·x into the gradients for β and γ, in place, and adds those to dweights.
func (l *batchNorm[T]) addGradient(dweights []T, sums []float64) {
	dbeta, dgamma := sums[:l.Channels], sums[l.Channels:]
	for c, mean := range l.mean {
		dgamma[c] = (dgamma[c] - mean*dbeta[c]) * l.rstd[c]
		dweights[c] += T(dgamma[c])
		dweights[l.Channels+c] += T(dbeta[c])
	}
}

func (l *batchNorm[T]) ForBatch() coupled[T] { return &overBatch[T]{batchNorm: *l} }

// AsOneRow stacks the rows into one tall image. Batch norm is then group norm, with a group for each channel.
func (l *batchNorm[T]) AsOneRow(rows int) (layer Layer[T], memo int) {
	tall := Image(l.Channels, rows*l.Height, l.Width)
	return groupNorm[T]{tall, l.Channels}, tall.Size() + l.Channels
}

// overBatch is batch norm by the batch's own mean and variance, which the gradient then flows through too.
type overBatch[T linalg.Float] struct {
	batchNorm[T]
	count            float64 // of a channel's values in the batch
	slope, intercept []T     // lines, for which dx = scale∘dy + slope∘x + intercept
}

// SumForward adds each channel's Σx and Σx² to sums.
func (l *overBatch[T]) SumForward(c *Call[T], sums []float64) {
	if len(c.Buffers) == 0 { // BatchNormAlways follows convolutions without biases, whose means are small.
		addProducts(c.Scratch, l.Shape, sums, c.X.Data, c.X.Data)
		return
	}
	l.addMomentsAboutPivot(c.Scratch, sums, c.X.Data)
}

// addMomentsAboutPivot sums about the first pixel, and moves the sums back to zero in float64.
// Otherwise a large mean would round the variance away.
func (l *overBatch[T]) addMomentsAboutPivot(scratch *linalg.Scratch[T], sums []float64, x []T) {
	channels := l.Channels
	pivot := repeatPixel(scratch, l.Shape, x)
	first, second := scratch.Zeros(l.line()), scratch.Zeros(l.line())
	for at := 0; at < len(x); at += len(pivot) {
		linalg.AddMomentsAbout(first, second, x[at:], pivot)
	}
	about := scratch.Zeros(2 * channels)
	fold(about[:channels], first)
	fold(about[channels:], second)
	count := float64(len(x) / channels)
	for i := range channels {
		p, sum := float64(pivot[i]), float64(about[i])
		sums[i] += sum + count*p
		sums[channels+i] += float64(about[channels+i]) + p*(2*sum+count*p)
	}
}

// FinishForward takes the batch's mean and variance.
func (l *overBatch[T]) FinishForward(c *Call[T], sums []float64, rows int, next []T) {
	l.count = float64(rows * l.pixels())
	moments := func(i int) (mean, variance float64) {
		mean = sums[i] / l.count
		return mean, max(0, sums[l.Channels+i]/l.count-mean*mean)
	}
	l.batchNorm = l.withMoments(c.Scratch, c.Weights, moments)
	if len(next) > 0 {
		l.updateRunning(next, c.Buffers, moments)
	}
}

// updateRunning writes the buffers after a step: the running means, the running variances, and the count of batches.
func (l *overBatch[T]) updateRunning(next, buffers []T, moments channelMoments) {
	if l.count == 1 {
		panic(nn.Failure{Err: errors.New("batch_norm needs more than one value in each channel: use a larger batch_size")})
	}
	towards := func(old T, now float64) T { return T((1-normMomentum)*float64(old) + normMomentum*now) }
	for i := range l.Channels {
		mean, variance := moments(i)
		unbiased := variance * l.count / (l.count - 1)
		next[i] = towards(buffers[i], mean)
		next[l.Channels+i] = towards(buffers[l.Channels+i], unbiased)
	}
	next[2*l.Channels] = buffers[2*l.Channels] + 1
}

// SumBackward adds each channel's Σdy and Σdy·x to sums.
func (l *overBatch[T]) SumBackward(c *Call[T], sums []float64) {
	addProducts(c.Scratch, l.Shape, sums, c.DY.Data, c.X.Data)
}

// FinishBackward also prepares dx = scale·(dy − (dβ + dγ·rstd·(x − mean))/count), which is affine in dy and x.
func (l *overBatch[T]) FinishBackward(c *Call[T], sums []float64) {
	l.addGradient(c.DWeights(), sums)
	dbeta, dgamma := sums[:l.Channels], sums[l.Channels:]
	scale := func(i int) float64 { return float64(c.Weights[i]) * l.rstd[i] }
	slope := func(i int) float64 { return -scale(i) * l.rstd[i] * dgamma[i] / l.count }
	intercept := func(i int) float64 { return -scale(i)*dbeta[i]/l.count - slope(i)*l.mean[i] }
	l.slope = perChannel(c.Scratch, l.Shape, slope)
	l.intercept = perChannel(c.Scratch, l.Shape, intercept)
}

func (l *overBatch[T]) Backward(c *Call[T]) {
	affine2(c.DX.Data, c.DY.Data, l.scale, c.X.Data, l.slope, l.intercept)
}
