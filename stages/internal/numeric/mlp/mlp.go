// Package mlp is the fully connected network. Start at Architecture, and then read network.go for the layout of a
// state, and pass.go for the passes forwards and back. view.go, kernel.go and hessian.go answer questions with those.
//
// On wide inputs the first layer is most of the work, so there are several ways to compute it (first.go):
// dense, sparse (sparse.go), in two halves (halves.go), and within the span of the training rows (span.go, track.go).
package mlp

import (
	"math"
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An Architecture is layers h = s·W·a + b, where a is the activation of the layer before.
// Its weights are listed layer by layer: W with a row for each output, and then b.
type Architecture struct {
	Widths     []int // from the input to the output
	Activation nn.Activation
	NTK        bool // s is 1/√fan-in, and otherwise 1
	Bias       bool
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

// biases is how many each unit has.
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

// A listedLayer views one layer's part of a list of weights.
type listedLayer[T linalg.Float] struct {
	weight linalg.Matrix[T] // out × in
	bias   []T              // empty without biases
}

// splitLayers cuts a list of weights into its layers.
func splitLayers[T linalg.Float](a Architecture, weights []T) []listedLayer[T] {
	layers := make([]listedLayer[T], a.Depth())
	for i := range layers {
		in, out := a.Widths[i], a.Widths[i+1]
		layers[i].weight = linalg.Shape(weights, out, in)
		layers[i].bias = weights[out*in:][:out*a.biases()]
		weights = weights[out*(in+a.biases()):]
	}
	return layers
}

// Draw returns random initial weights: N(0, 1) for NTK, else N(0, 2/fan-in), and zero biases.
func (a Architecture) Draw(rng *rand.Rand) []float64 {
	weights := make([]float64, a.parameters())
	for _, layer := range splitLayers(a, weights) {
		deviation := 1.0
		if !a.NTK {
			deviation = math.Sqrt(2 / float64(layer.weight.Cols))
		}
		for i := range layer.weight.Data {
			layer.weight.Data[i] = deviation * rng.NormFloat64()
		}
	}
	return weights
}
