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
		Float32: &batchNorm[float32]{Shape: x.Shape}, Float64: &batchNorm[float64]{Shape: x.Shape},
		Out: x.Shape, Weights: affineArrays([]int{x.Channels}, nil), BackwardReadsX: true, AddsBase: true, coupling: when,
	}
}

// batchNorm is y = γ·(x − mean)·rstd + β for each channel, with a given mean and rstd. The weights are γ and then β.
type batchNorm[T linalg.Float] struct {
	Shape
	mean, rstd   []float64
	scale, shift []T // lines, for which y = scale∘x + shift
}

type channelMoments func(c int) (mean, variance float64)

// given returns the layer with each channel's mean and variance.
func (l *batchNorm[T]) given(memory *linalg.Scratch[T], weights []T, moments channelMoments) batchNorm[T] {
	b := batchNorm[T]{Shape: l.Shape, mean: make([]float64, l.Channels), rstd: make([]float64, l.Channels)}
	for c := range l.Channels {
		mean, variance := moments(c)
		b.mean[c], b.rstd[c] = mean, 1/math.Sqrt(variance+normEpsilon)
	}
	gain := func(c int) float64 { return float64(weights[c]) * b.rstd[c] }
	b.scale = perChannel(memory, l.Shape, gain)
	b.shift = perChannel(memory, l.Shape, func(c int) float64 {
		return float64(weights[l.Channels+c]) - gain(c)*b.mean[c]
	})
	return b
}

func (l *batchNorm[T]) Prepare(memory *linalg.Scratch[T], weights, buffers []T, _ bool) Layer[T] {
	return new(l.given(memory, weights, func(c int) (mean, variance float64) {
		return float64(buffers[c]), float64(buffers[l.Channels+c])
	}))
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

func (l *batchNorm[T]) Tangent(c *Call[T]) {
	along := c.withTWeights.(*batchNorm[T])
	affine2(c.TY.Data, c.TX.Data, l.scale, c.X.Data, along.scale, along.shift)
}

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

// addGradient takes each channel's Σdy and Σdy·x, and turns them into the gradients for β and γ.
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
	count      float64 // of values in a channel
	tilt, lift []T     // lines, for which dx = scale∘dy + tilt∘x + lift
}

// Gather sums x and x². It works about the first pixel, or else a large mean would round the variance away.
func (l *overBatch[T]) Gather(c *Call[T], sums []float64) {
	x, channels := c.X.Data, l.Channels
	if len(c.Buffers) == 0 { // this kind follows convolutions without biases, whose means are small
		addProducts(c.Scratch, l.Shape, sums, x, x)
		return
	}
	pivot, first, second := c.Scratch.Vector(l.line()), c.Scratch.Zeros(l.line()), c.Scratch.Zeros(l.line())
	copy(pivot, x[:channels])
	repeat(pivot, channels)
	for at := 0; at < len(x); at += len(pivot) {
		linalg.AddMomentsAbout(first, second, x[at:], pivot)
	}
	about := c.Scratch.Zeros(2 * channels)
	fold(about[:channels], first)
	fold(about[channels:], second)
	count := float64(len(x) / channels)
	for i := range channels {
		p, sum := float64(pivot[i]), float64(about[i])
		sums[i] += sum + count*p
		sums[channels+i] += float64(about[channels+i]) + p*(2*sum+count*p)
	}
}

func (l *overBatch[T]) Settle(c *Call[T], sums []float64, rows int, next []T) {
	l.count = float64(rows * l.pixels())
	moments := func(i int) (mean, variance float64) {
		mean = sums[i] / l.count
		return mean, max(0, sums[l.Channels+i]/l.count-mean*mean)
	}
	l.batchNorm = l.given(c.Scratch, c.Weights, moments)
	if len(next) == 0 {
		return
	}
	if l.count == 1 {
		panic(nn.Failure{Err: errors.New("batch_norm needs more than one value in each channel: use a larger batch_size")})
	}
	towards := func(old T, now float64) T { return T((1-normMomentum)*float64(old) + normMomentum*now) }
	for i := range l.Channels {
		mean, variance := moments(i)
		next[i] = towards(c.Buffers[i], mean)
		next[l.Channels+i] = towards(c.Buffers[l.Channels+i], variance*l.count/(l.count-1))
	}
	next[2*l.Channels] = c.Buffers[2*l.Channels] + 1
}

func (l *overBatch[T]) GatherBack(c *Call[T], sums []float64) {
	addProducts(c.Scratch, l.Shape, sums, c.DY.Data, c.X.Data)
}

func (l *overBatch[T]) SettleBack(c *Call[T], sums []float64) {
	l.addGradient(c.DWeights(), sums)
	dbeta, dgamma := sums[:l.Channels], sums[l.Channels:]
	gain := func(i int) float64 { return float64(c.Weights[i]) * l.rstd[i] }
	tilt := func(i int) float64 { return -gain(i) * l.rstd[i] * dgamma[i] / l.count }
	l.tilt = perChannel(c.Scratch, l.Shape, tilt)
	l.lift = perChannel(c.Scratch, l.Shape, func(i int) float64 { return -gain(i)*dbeta[i]/l.count - tilt(i)*l.mean[i] })
}

func (l *overBatch[T]) Backward(c *Call[T]) {
	affine2(c.DX.Data, c.DY.Data, l.scale, c.X.Data, l.tilt, l.lift)
}
