// Package mlp is the fully connected network.
package mlp

import (
	"math"
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An Architecture is layers h = s·W·a + b. Its weights are listed layer by
// layer: W by rows, one for each output, and then b.
type Architecture struct {
	Widths     []int // from the input to the output
	Activation nn.Activation
	NTK, Bias  bool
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
