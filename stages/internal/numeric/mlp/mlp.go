// Package mlp is the fully connected network.
package mlp

import (
	"math"
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Activation is the function between layers.
type Activation string

// The activations.
const (
	Softplus Activation = "softplus"
	Tanh     Activation = "tanh"
	Erf      Activation = "erf"
	Gelu     Activation = "gelu"
	Relu     Activation = "relu"
)

// An Architecture is layers h = s·W·a + b. Its weights are listed layer by
// layer: W by rows, one for each output, and then b.
type Architecture struct {
	Widths     []int // from the input to the output
	Activation Activation
	Sharpness  float64 // softplus's β
	NTK, Bias  bool
}

// Activate replaces h by its activation, and writes the derivative to slope.
func Activate[T linalg.Float](a Architecture, h, slope []T) {
	switch a.Activation {
	case Softplus:
		linalg.Parallel(nil).Chunks(len(h), 2048, func(from, to int) { // which stays in the first-level cache
			linalg.Decay(slope[from:to], h[from:], T(-a.Sharpness))
			linalg.SoftplusFromDecay(h[from:to], slope[from:], T(1/a.Sharpness))
		})
	case Tanh:
		linalg.Tanh(h, slope)
	case Erf:
		linalg.ErrorFunction(h, slope)
	case Gelu:
		linalg.Gelu(h, slope)
	case Relu:
		linalg.Relu(h, slope)
	}
}

// SecondDerivative writes the activation's, at h. It is given what Activate made of h: the value and the slope.
func SecondDerivative[T linalg.Float](a Architecture, second, h, value, slope []T) {
	switch a.Activation {
	case Softplus: // β·slope·(1 − slope)
		linalg.Scale(second, slope, T(-a.Sharpness))
		linalg.MulShifted(second, slope, -1)
	case Tanh:
		linalg.Scale(second, value, -2)
		linalg.Mul(second, second, slope)
	case Erf:
		linalg.Scale(second, h, -2)
		linalg.Mul(second, second, slope)
	case Gelu: // (2 − h²) times the normal density
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		squares := scratch.Vector(len(second))
		linalg.Mul(squares, h, h)
		linalg.Exponential(second, squares, -0.5)
		linalg.MulShifted(second, squares, -2)
		linalg.Scale(second, second, T(-1/math.Sqrt(2*math.Pi)))
	case Relu:
		clear(second)
	}
}

// Depth counts the weight matrices.
func (a Architecture) Depth() int { return len(a.Widths) - 1 }

// Scale is the factor s of a layer.
func (a Architecture) Scale(layer int) float64 {
	if a.NTK {
		return 1 / math.Sqrt(float64(a.Widths[layer]))
	}
	return 1
}

// BiasTerm is what a bias adds to the product of two inputs in a layer's tangent kernel.
func (a Architecture) BiasTerm() float64 { return float64(a.biases()) }

func (a Architecture) biases() int {
	if a.Bias {
		return 1
	}
	return 0
}

// parameters counts the weights and biases.
func (a Architecture) parameters() (count int) {
	for layer := range a.Depth() {
		count += (a.Widths[layer] + a.biases()) * a.Widths[layer+1]
	}
	return count
}

// A Layer views part of a list of weights.
type Layer[T linalg.Float] struct {
	Weight linalg.Matrix[T]
	Bias   []T // empty without biases
}

// Layers splits a list of weights.
func Layers[T linalg.Float](a Architecture, weights []T) []Layer[T] {
	layers := make([]Layer[T], a.Depth())
	for i := range layers {
		in, out := a.Widths[i], a.Widths[i+1]
		layers[i] = Layer[T]{linalg.Shape(weights, out, in), weights[out*in:][:out*a.biases()]}
		weights = weights[out*(in+a.biases()):]
	}
	return layers
}

// Draw returns random initial weights: N(0, 1) for NTK, else N(0, 2/fan-in), and zero biases.
func (a Architecture) Draw(rng *rand.Rand) []float64 {
	weights := make([]float64, a.parameters())
	for _, layer := range Layers(a, weights) {
		deviation := 1.0
		if !a.NTK {
			deviation = math.Sqrt(2 / float64(layer.Weight.Cols))
		}
		for i := range layer.Weight.Data {
			layer.Weight.Data[i] = deviation * rng.NormFloat64()
		}
	}
	return weights
}
