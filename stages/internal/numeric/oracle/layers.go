package oracle

import (
	"math"
	"slices"
)

// A Number is a value that remembers how it was made, so that a layer needs only its formula and no backward.
type Number struct {
	Value float64
	// parents are the numbers that it is a function of, and slopes its derivatives in them.
	parents  []*Number
	slopes   []float64
	gradient float64
}

// A Tape lists every number that was made, in order, and hands out the weights.
type Tape struct {
	numbers, weights []*Number
	units            []float64
}

func (t *Tape) number(value float64, parents []*Number, slopes ...float64) *Number {
	n := &Number{Value: value, parents: parents, slopes: slopes}
	t.numbers = append(t.numbers, n)
	return n
}

func (t *Tape) constants(values []float64) (numbers []*Number) {
	for _, value := range values {
		numbers = append(numbers, t.number(value, nil))
	}
	return numbers
}

// take returns the next so many weights. They are listed as in PyTorch's state_dict.
func (t *Tape) take(count int) []*Number {
	taken := t.weights[:count]
	t.weights = t.weights[count:]
	return taken
}

// sum is factor times the sum of the terms.
func (t *Tape) sum(factor float64, terms ...*Number) *Number {
	total := 0.0
	for _, term := range terms {
		total += term.Value
	}
	return t.number(factor*total, terms, slices.Repeat([]float64{factor}, len(terms))...)
}

func (t *Tape) times(a, b *Number) *Number {
	return t.number(a.Value*b.Value, []*Number{a, b}, b.Value, a.Value)
}

func (t *Tape) minus(a, b *Number) *Number { return t.number(a.Value-b.Value, []*Number{a, b}, 1, -1) }

// rstd is 1/√(variance + ε), with PyTorch's ε.
func (t *Tape) rstd(variance *Number) *Number {
	r := 1 / math.Sqrt(variance.Value+1e-5)
	return t.number(r, []*Number{variance}, -r*r*r/2)
}

// An Image is stored plane by plane, as in PyTorch. A flat vector is one pixel.
type Image struct {
	Channels, Height, Width int
	Numbers                 []*Number
}

// window returns what a square covers in one channel, line by line, with nil for the padding.
func (m Image) window(channel, top, left, size int) (covered []*Number) {
	for y := top; y < top+size; y++ {
		for x := left; x < left+size; x++ {
			if y < 0 || y >= m.Height || x < 0 || x >= m.Width {
				covered = append(covered, nil)
			} else {
				covered = append(covered, m.Numbers[(channel*m.Height+y)*m.Width+x])
			}
		}
	}
	return covered
}

// slide makes an image with a number for each channel and each place of a window.
func (m Image) slide(channels, size, stride, padding int, at func(channel, top, left int) *Number) Image {
	out := Image{channels, (m.Height+2*padding-size)/stride + 1, (m.Width+2*padding-size)/stride + 1, nil}
	for channel := range channels {
		for y := range out.Height {
			for x := range out.Width {
				out.Numbers = append(out.Numbers, at(channel, y*stride-padding, x*stride-padding))
			}
		}
	}
	return out
}

// each makes an image of the same shape, number by number.
func (m Image) each(f func(i, channel int) *Number) Image {
	out := Image{m.Channels, m.Height, m.Width, nil}
	for i := range m.Numbers {
		out.Numbers = append(out.Numbers, f(i, i/(m.Height*m.Width)))
	}
	return out
}

// A Layer is a function of one row.
type Layer func(t *Tape, x Image) Image

// Conv is a convolution to so many channels.
func Conv(channels, size, stride, padding int, bias bool) Layer {
	return func(t *Tape, x Image) Image {
		weights := t.take(channels * x.Channels * size * size)
		biases := t.constants(make([]float64, channels))
		if bias {
			biases = t.take(channels)
		}
		return x.slide(channels, size, stride, padding, func(out, top, left int) *Number {
			terms := []*Number{biases[out]}
			for in := range x.Channels {
				for tap, input := range x.window(in, top, left, size) {
					if input != nil {
						terms = append(terms, t.times(weights[(out*x.Channels+in)*size*size+tap], input))
					}
				}
			}
			return t.sum(1, terms...)
		})
	}
}

// Dense is a convolution of one pixel.
func Dense(width int, bias bool) Layer { return Conv(width, 1, 1, 0, bias) }

// Flatten makes one pixel of an image.
func Flatten(_ *Tape, x Image) Image { return Image{len(x.Numbers), 1, 1, x.Numbers} }

// Activate applies an activation to each number.
func Activate(a Activation) Layer {
	return func(t *Tape, x Image) Image {
		return x.each(func(i, _ int) *Number {
			t.units = append(t.units, x.Numbers[i].Value)
			value, slope := a.At(x.Numbers[i].Value)
			return t.number(value, x.Numbers[i:i+1], slope)
		})
	}
}

// MaxPool takes the first of a window's largest numbers.
func MaxPool(size, stride, padding int) Layer {
	return func(_ *Tape, x Image) Image {
		return x.slide(x.Channels, size, stride, padding, func(channel, top, left int) (best *Number) {
			for _, input := range x.window(channel, top, left, size) {
				if input != nil && (best == nil || input.Value > best.Value) {
					best = input
				}
			}
			return best
		})
	}
}

// AvgPool takes a window's mean, with the padding as zeros.
func AvgPool(size, stride, padding int) Layer {
	return func(t *Tape, x Image) Image {
		return x.slide(x.Channels, size, stride, padding, func(channel, top, left int) *Number {
			inside := slices.DeleteFunc(x.window(channel, top, left, size), func(n *Number) bool { return n == nil })
			return t.sum(1/float64(size*size), inside...)
		})
	}
}

// GlobalPool takes each channel's mean.
func GlobalPool(t *Tape, x Image) Image {
	out := Image{x.Channels, 1, 1, nil}
	for plane := range slices.Chunk(x.Numbers, x.Height*x.Width) {
		out.Numbers = append(out.Numbers, t.sum(1/float64(len(plane)), plane...))
	}
	return out
}

// BatchNorm is as it is scored, by its running statistics. Those are listed with the weights, but have no gradient.
func BatchNorm(t *Tape, x Image) Image {
	gamma, beta := t.take(x.Channels), t.take(x.Channels)
	mean, variance := t.take(x.Channels), t.take(x.Channels)
	t.take(1) // the count of batches
	return x.each(func(i, c int) *Number {
		fixed := t.constants([]float64{mean[c].Value, variance[c].Value})
		normal := t.times(t.minus(x.Numbers[i], fixed[0]), t.rstd(fixed[1]))
		return t.sum(1, t.times(gamma[c], normal), beta[c])
	})
}

// GroupNorm normalizes over each of so many groups of channels, and then scales and shifts each channel.
func GroupNorm(groups int) Layer {
	return func(t *Tape, x Image) Image {
		var normal []*Number
		for group := range slices.Chunk(x.Numbers, len(x.Numbers)/groups) {
			share := 1 / float64(len(group))
			mean := t.sum(share, group...)
			var squares []*Number
			for _, n := range group {
				squares = append(squares, t.times(t.minus(n, mean), t.minus(n, mean)))
			}
			rstd := t.rstd(t.sum(share, squares...))
			for _, n := range group {
				normal = append(normal, t.times(t.minus(n, mean), rstd))
			}
		}
		gamma, beta := t.take(x.Channels), t.take(x.Channels)
		return x.each(func(i, c int) *Number { return t.sum(1, t.times(gamma[c], normal[i]), beta[c]) })
	}
}

// LayerNorm normalizes over the whole row, and then scales and shifts each number.
func LayerNorm(t *Tape, x Image) Image {
	x.Numbers = GroupNorm(1)(t, Flatten(t, x)).Numbers
	return x
}

// Sequence applies layers in turn.
func Sequence(layers ...Layer) Layer {
	return func(t *Tape, x Image) Image {
		for _, layer := range layers {
			x = layer(t, x)
		}
		return x
	}
}

// Residual adds what two layers give.
func Residual(main, shortcut Layer) Layer {
	return func(t *Tape, x Image) Image {
		a, b := main(t, x), shortcut(t, x)
		return a.each(func(i, _ int) *Number { return t.sum(1, a.Numbers[i], b.Numbers[i]) })
	}
}

// A Stack is a network of layers, on rows of one shape.
type Stack struct {
	Channels, Height, Width int
	Layer                   Layer
}

// Forward implements Network.
func (s Stack) Forward(w, x []float64) Pass {
	t := &Tape{}
	weights := t.constants(w)
	t.weights = weights
	outputs := s.Layer(t, Image{s.Channels, s.Height, s.Width, t.constants(x)}).Numbers
	pass := Pass{Units: t.units}
	for _, output := range outputs {
		pass.Outputs = append(pass.Outputs, output.Value)
	}
	pass.Backward = func(dout []float64) []float64 {
		for _, n := range t.numbers {
			n.gradient = 0
		}
		for k, output := range outputs {
			output.gradient += dout[k]
		}
		for _, n := range slices.Backward(t.numbers) {
			for i, parent := range n.parents {
				parent.gradient += n.slopes[i] * n.gradient
			}
		}
		gradient := make([]float64, len(w))
		for i, weight := range weights {
			gradient[i] = weight.gradient
		}
		return gradient
	}
	return pass
}
