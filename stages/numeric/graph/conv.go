package graph

import (
	"sync"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Conv is torch.nn.Conv2d, to so many channels.
func (g *Graph) Conv(name string, x Value, channels int, w Window, bias bool) Value {
	out, ok := g.slide(x, w, channels)
	if !ok {
		return x
	}
	c := &convolution{biased: bias}
	c.geometry = sync.OnceValues(func() (forward, back *correlation) {
		// With a stride of 1, the gradient in the input is a correlation too, with the taps reversed.
		reverse := w
		reverse.Padding = w.Size - 1 - w.Padding
		if w.Stride == 1 {
			back = newCorrelation(out, x.Shape, reverse)
		}
		return newCorrelation(x.Shape, out, w), back
	})
	return g.Add(name, x, Op{
		Float32: &conv[float32]{convolution: c}, Float64: &conv[float64]{convolution: c},
		Out:            out,
		Weights:        linearArrays([]int{channels, x.Channels, w.Size, w.Size}, []int{2, 3, 1, 0}, bias),
		BackwardReadsX: true,
		Form:           Bilinear,
		absorbReLU:     func() { c.rectifies = true },
		linear: &nn.Linear{
			Outputs: channels, Inputs: x.Channels, Bias: bias,
			Size: w.Size, Stride: w.Stride, Padding: w.Padding, Height: x.Height, Width: x.Width,
		},
	})
}

type convolution struct {
	// geometry waits for its first use, since many graphs are only checked or counted.
	geometry          func() (forward, back *correlation)
	biased, rectifies bool
}

// conv holds its weights as a matrix, with a row for each tap and input channel and a column for each output channel.
// Any biases follow. Once prepared, it has them packed for the way forwards and the way back.
type conv[T linalg.Float] struct {
	*convolution
	forward, back      *correlation
	filter, backFilter filter[T]
	biases             []T
}

func (l *conv[T]) Prepare(memory *linalg.Scratch[T], weights, _ []T, wantsDX bool) Layer[T] {
	p := &conv[T]{convolution: l.convolution}
	p.forward, p.back = l.geometry()
	in, out := p.forward.in, p.forward.out
	taps := p.forward.Size * p.forward.Size
	w := linalg.Shape(weights, taps*in.Channels, out.Channels)
	p.filter = newFilter(memory, p.forward, w)
	p.biases = weights[len(w.Data):]
	switch {
	case !wantsDX:
	case p.back == nil:
		p.backFilter = packForScatter(memory, p.forward, w)
	default:
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		reversed := scratch.Matrix(taps*out.Channels, in.Channels)
		for tap := range taps {
			mirror := w.Band((taps-1-tap)*in.Channels, (taps-tap)*in.Channels)
			reversed.Band(tap*out.Channels, (tap+1)*out.Channels).CopyFrom(mirror.T())
		}
		p.backFilter = newFilter(memory, p.back, reversed)
	}
	return p
}

func (l *conv[T]) Forward(c *Call[T]) { l.apply(c.Scratch, c.Y.Data, c.X.Data) }

func (l *conv[T]) apply(scratch *linalg.Scratch[T], y, x []T) {
	correlate(scratch, l.forward, x, l.rectifies, l.filter, l.biases, y)
}

func (l *conv[T]) Backward(c *Call[T]) {
	if c.WantsDWeights() {
		dbias := l.addFilterGradient(c, c.X.Data, l.rectifies)
		if l.biased {
			addPixels(c.Scratch, l.forward.out, dbias, c.DY.Data)
		}
	}
	if c.WantsDX() {
		l.carryBack(c)
	}
}

// addFilterGradient takes x for the input. It returns the sum of the biases' gradients, to add to.
func (l *conv[T]) addFilterGradient(c *Call[T], x []T, rectify bool) (dbias []T) {
	sum, keep := c.gradient.open()
	filterGradient(c.Scratch, l.forward, x, rectify, c.DY.Data, keep, sum)
	dbias = sum[l.forward.gradientSize():]
	if keep == 0 {
		clear(dbias)
	}
	return dbias
}

// carryBack writes DX.
func (l *conv[T]) carryBack(c *Call[T]) {
	dy, dx := c.DY.Data, c.DX.Data
	c.Scratch.Release() // so that the next buffers are ones that are in the cache
	if l.back != nil {
		correlate(c.Scratch, l.back, dy, false, l.backFilter, nil, dx)
	} else {
		scatter(c.Scratch, l.forward, dy, l.backFilter, dx)
	}
	if l.rectifies {
		linalg.WherePositive(dx, dx, c.X.Data)
	}
}

func (l *conv[T]) Tangent(c *Call[T]) {
	ty, moved := c.TY.Data, c.Scratch.Vector(len(c.TY.Data))
	c.withTWeights.(*conv[T]).apply(c.Scratch, ty, c.X.Data)
	correlate(c.Scratch, l.forward, l.inputTangent(c), false, l.filter, nil, moved)
	linalg.Add(ty, ty, moved)
}

func (l *conv[T]) Curve(c *Call[T]) {
	if c.WantsDWeights() {
		l.addFilterGradient(c, l.inputTangent(c), false)
	}
	c.withTWeights.(*conv[T]).carryBack(c)
}

// inputTangent is TX, after any ReLU that the layer has absorbed.
func (l *conv[T]) inputTangent(c *Call[T]) []T {
	if !l.rectifies {
		return c.TX.Data
	}
	tangent := c.Scratch.Vector(len(c.TX.Data))
	linalg.WherePositive(tangent, c.TX.Data, c.X.Data)
	return tangent
}

func (l *conv[T]) SumSize() int {
	if l.biased {
		return l.forward.gradientSize() + l.forward.out.Channels
	}
	return l.forward.gradientSize()
}

func (l *conv[T]) Finish(sum []T) []T {
	if !l.forward.winograd {
		return sum
	}
	size := l.forward.gradientSize()
	return append(fromComponents(sum[:size]), sum[size:]...)
}
