// Package measure computes what the generalization measures of Dziugaite et al. (2020) are made of, and the sharpness
// of the loss. Start at Meter for the first, and at Sharpness for the second.
package measure

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Anatomy says where, in a list of a network's weights, the measures find what they need.
type Anatomy struct {
	// Arrays holds the arrays of trained weights, biases aside.
	Arrays []Array
	Folds  []Fold
	// Unfoldable says that some batch norm has no fold. The size of the weights before it then means nothing.
	Unfoldable bool
}

// A Span is a range of a list of weights. It is empty for an array that a layer does not have.
type Span struct{ From, To int }

func (s Span) of(weights []float64) []float64 { return weights[s.From:s.To] }

// An Array is a matrix of outputs × the rest, which the network multiplies by Scale.
type Array struct {
	Span
	Outputs int
	Scale   float64
}

// scaled returns a copy of the array, as the network uses it.
func (a Array) scaled(weights []float64) linalg.Matrix[float64] {
	m := linalg.New[float64](a.Outputs, (a.To-a.From)/a.Outputs)
	linalg.Scale(m.Data, a.of(weights), a.Scale)
	return m
}

// Entries counts the entries of all the arrays, which is ω.
func (a Anatomy) Entries() (count int) {
	for _, array := range a.Arrays {
		count += array.To - array.From
	}
	return count
}

// A Fold is a linear layer, and the batch norm after it: γ·(W·x + b − mean)/√(variance + ε) + β.
type Fold struct {
	Weight, Bias                Span
	Gamma, Beta, Mean, Variance Span
	Epsilon                     float64
}

// fold rewrites a list of weights as another with the same outputs, in which every batch norm only shifts.
// The layer before it has taken its gain, and the shift is the bias of the two together.
func (a Anatomy) fold(weights []float64) {
	for _, f := range a.Folds {
		array, bias := f.Weight.of(weights), f.Bias.of(weights)
		gamma, beta := f.Gamma.of(weights), f.Beta.of(weights)
		mean, variance := f.Mean.of(weights), f.Variance.of(weights)
		w := linalg.Shape(array, len(mean), len(array)/len(mean))
		for c := range mean {
			deviation := math.Sqrt(exchange(variance, c, 1-f.Epsilon) + f.Epsilon)
			gain := exchange(gamma, c, 1) / deviation
			centred := exchange(bias, c, 0) - exchange(mean, c, 0)
			shift := gain*centred + exchange(beta, c, 0)
			linalg.Scale(w.Row(c), w.Row(c), gain)
			if len(beta) > 0 {
				beta[c] = shift
			} else {
				mean[c] = -shift
			}
		}
	}
}

// exchange returns a channel's value, and leaves a neutral one in its place. An array that is missing is neutral.
func exchange(array []float64, channel int, neutral float64) float64 {
	if len(array) == 0 {
		return neutral
	}
	value := array[channel]
	array[channel] = neutral
	return value
}
