// Package oracle is boundlab's mathematics with no tricks, for the tests to hold the product to. Everything is float64,
// each row's gradient is formed by itself, distances come from subtraction, and linear systems are solved densely.
//
// It has none of the product's code, and is the best place to learn what each number means. Read network.go,
// train.go and pathkernel.go in that order. The other files stand alone.
package oracle

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Row is an example. Y is a number, or the index of a class.
type Row struct {
	X []float64
	Y float64
}

// A Network is a function of its weights w and one input x.
type Network interface {
	Forward(w, x []float64) Pass
}

// A Pass is a network's work on one input.
type Pass struct {
	Outputs []float64
	// Units holds the inputs of the activations, for a solver to keep its steps short where they change.
	Units []float64
	// Backward turns a gradient in the outputs into one in the weights.
	Backward func(dout []float64) []float64
}

// An MLP is layers h = s·W·a + b. Its weights are listed layer by layer: W by rows, and then b.
type MLP struct {
	Widths     []int // from the input to the output
	Activation Activation
	NTK, Bias  bool
}

// depth counts the weight matrices.
func (m MLP) depth() int { return len(m.Widths) - 1 }

// Scale is a layer's s.
func (m MLP) Scale(layer int) float64 {
	if m.NTK {
		return 1 / math.Sqrt(float64(m.Widths[layer]))
	}
	return 1
}

// Layer views one layer's part of a list of weights: W by rows, and b, which is empty without biases.
func (m MLP) Layer(w []float64, layer int) (weight, b []float64) {
	for l := range layer + 1 {
		in, out := m.Widths[l], m.Widths[l+1]
		weight, w = w[:out*in], w[out*in:]
		if m.Bias {
			b, w = w[:out], w[out:]
		}
	}
	return weight, b
}

// Forward implements Network.
func (m MLP) Forward(w, x []float64) (pass Pass) {
	depth := m.depth()
	inputs, slopes := make([][]float64, depth), make([][]float64, depth)
	a := x
	for layer := range depth {
		weight, b := m.Layer(w, layer)
		h := make([]float64, m.Widths[layer+1])
		for unit := range h {
			h[unit] = m.Scale(layer) * floats.Dot(weight[unit*len(a):][:len(a)], a)
		}
		if m.Bias {
			floats.Add(h, b)
		}
		pass.Units = append(pass.Units, h...)
		inputs[layer] = a
		slopes[layer] = slices.Repeat([]float64{1}, len(h))
		if layer < depth-1 {
			for unit := range h {
				h[unit], slopes[layer][unit] = m.Activation.At(h[unit])
			}
		}
		a = h
	}
	pass.Outputs = a
	pass.Backward = func(da []float64) []float64 {
		gradient := make([]float64, len(w))
		for layer := depth - 1; layer >= 0; layer-- {
			weight, _ := m.Layer(w, layer)
			dweight, db := m.Layer(gradient, layer)
			dh := floats.MulTo(make([]float64, len(da)), da, slopes[layer])
			da = make([]float64, m.Widths[layer])
			for unit := range dh {
				floats.ScaleTo(dweight[unit*len(da):][:len(da)], m.Scale(layer)*dh[unit], inputs[layer])
				floats.AddScaled(da, m.Scale(layer)*dh[unit], weight[unit*len(da):][:len(da)])
			}
			copy(db, dh)
		}
		return gradient
	}
	return pass
}

// An Activation is named as in a spec. Sharpness is the β of softplus.
type Activation struct {
	Name      string
	Sharpness float64
}

// At returns the value and the derivative.
func (a Activation) At(h float64) (value, slope float64) {
	switch a.Name {
	case "softplus":
		return softplus(a.Sharpness*h) / a.Sharpness, sigmoid(a.Sharpness * h)
	case "tanh":
		return math.Tanh(h), 1 / (math.Cosh(h) * math.Cosh(h))
	case "erf":
		return math.Erf(h), 2 / math.SqrtPi * math.Exp(-h*h)
	case "gelu":
		below := math.Erfc(-h/math.Sqrt2) / 2
		return h * below, below + h*math.Exp(-h*h/2)/math.Sqrt(2*math.Pi)
	case "relu":
		if h > 0 {
			return h, 1
		}
		return 0, 0
	}
	panic("oracle: unknown activation " + a.Name)
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
func sigmoid(x float64) float64  { return 1 / (1 + math.Exp(-x)) }

// A Problem is a network with a loss, which is named as in a spec.
type Problem struct {
	Network
	Loss    string
	Classes int // zero if the targets are numbers
}

// LossOf returns a row's loss ℓ(w, z), and its gradient in the outputs f.
func (p Problem) LossOf(f []float64, y float64) (loss float64, dout []float64) {
	target := []float64{y}
	if len(f) > 1 {
		target = make([]float64, len(f))
		target[int(y)] = 1
	} else if p.Classes == 2 {
		target[0] = 2*y - 1
	}
	margin := target[0] * f[0]
	switch p.Loss {
	case "logistic":
		return softplus(-margin), []float64{-target[0] * sigmoid(-margin)}
	case "sigmoid":
		return sigmoid(-margin), []float64{-target[0] * sigmoid(margin) * sigmoid(-margin)}
	case "squared":
		dout = floats.SubTo(target, f, target)
		return floats.Dot(dout, dout) / 2, dout
	}
	// Cross-entropy is the softplus of the log odds against the true class. That form keeps the digits of a small loss.
	class := int(y)
	odds := floats.LogSumExp(slices.Delete(slices.Clone(f), class, class+1)) - f[class]
	total := floats.LogSumExp(f)
	for _, output := range f {
		dout = append(dout, math.Exp(output-total))
	}
	dout[class] = -sigmoid(odds)
	return softplus(odds), dout
}

// Losses returns ℓ(w, z) for each row.
func (p Problem) Losses(w []float64, rows []Row) []float64 {
	losses := make([]float64, len(rows))
	for i, row := range rows {
		losses[i], _ = p.LossOf(p.Forward(w, row.X).Outputs, row.Y)
	}
	return losses
}

// Gradients returns ∇ℓ(w, z) for each row.
func (p Problem) Gradients(w []float64, rows []Row) [][]float64 {
	gradients := make([][]float64, len(rows))
	for i, row := range rows {
		pass := p.Forward(w, row.X)
		_, dout := p.LossOf(pass.Outputs, row.Y)
		gradients[i] = pass.Backward(dout)
	}
	return gradients
}

// MeanGradient returns ∇L(w), for the rows' mean loss L.
func (p Problem) MeanGradient(w []float64, rows []Row) []float64 {
	mean := make([]float64, len(w))
	for _, gradient := range p.Gradients(w, rows) {
		floats.AddScaled(mean, 1/float64(len(rows)), gradient)
	}
	return mean
}
