// Package nn says what solvers and bounds may ask of a network. Start at Network and View, which every network has.
// The other interfaces are abilities that some have, and callers find them by type assertion: tangent kernels
// (kernel.go), products with the Hessian (hessian.go), and steps in a mode of their own (step.go).
//
// It also holds what all networks have in common: the losses, the activations, and the description of a tensor.
package nn

import (
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Network is an architecture with its initial weights and its loss. It holds weights as a state:
// a vector that solvers add and scale, but do not interpret.
type Network[T linalg.Float] interface {
	// Start is the initial state. It must not be changed.
	Start() []T
	// Trainable is the length of the part of a state that gradients move. The rest is buffers and frozen weights.
	Trainable() int
	// Weights turns a state into a list of weights: the network's tensors, one after another. State is its inverse.
	// Unless the network is specialized, both only move the numbers, and pad them with zeros.
	Weights(par linalg.Parallel, state []T) []T
	State(weights []float64) []T
	// On prepares to evaluate the network on some examples.
	On(par linalg.Parallel, examples data.Examples) View[T]
	// Footprint estimates the memory that work on this number of rows takes.
	Footprint(rows int) Footprint
}

// A Footprint is memory, in bytes.
type Footprint struct {
	State    int64 // of one state, specialized or not
	View     int64 // that a view holds
	Gradient int64 // that a gradient takes, the view included
	Kernel   int64 // that a KernelView works in, besides the kernel itself
	Terms    int64 // that a FactoredView's terms take
}

// A Specializer is a network that has a quicker form for following the gradient on fixed examples.
type Specializer[T linalg.Float] interface {
	// Specialize returns that form, and its mean loss on the examples. The form has states only for the weights that
	// those examples' gradients can reach. The objective's Gradient is for one goroutine, and its error may be
	// tolerance times what training has changed.
	Specialize(par linalg.Parallel, examples data.Examples, tolerance float64) (Network[T], Objective[T])
}

// A PathSummer is a network that has a path norm.
type PathSummer[T linalg.Float] interface {
	// SumOfPaths sums the outputs for an input of ones, with every parameter squared and every activation the identity.
	// Each batch norm must have been folded, so that it only shifts. It is NaN if some layer has no such form.
	SumOfPaths(par linalg.Parallel, state []T) float64
}

// An Objective is a network's mean loss on fixed examples, in the mode that it is scored in.
type Objective[T linalg.Float] interface {
	Loss(par linalg.Parallel, state []T) float64
	// Gradient writes scale times the gradient, as a change of state: so zeros after the trainable part.
	Gradient(par linalg.Parallel, state []T, scale T, gradient []T)
	// SquaredGradientNorm is ‖mean of the examples' gradients‖².
	SquaredGradientNorm(par linalg.Parallel, state []T) float64
}

// A View is a network on fixed examples, and also gives results for each of them. Several goroutines may use one.
type View[T linalg.Float] interface {
	Objective[T]
	Evaluate(par linalg.Parallel, state []T) Fit
	// Outputs has a row for each example.
	Outputs(par linalg.Parallel, state []T) linalg.Matrix[T]
	// Norms measures each example's own gradient and, if asked, their mean.
	Norms(par linalg.Parallel, state []T, withMean bool) Norms
}

// A Fit says how well each example is predicted.
type Fit struct {
	Losses []float64
	Wrong  []bool // The predicted class is not the label.
}

// NewFit has room for n examples.
func NewFit(n int) Fit { return Fit{make([]float64, n), make([]bool, n)} }

// MeanLoss averages the examples' losses.
func (f Fit) MeanLoss() float64 { return stat.Mean(f.Losses, nil) }

// From views the examples from first on.
func (f Fit) From(first int) Fit { return Fit{f.Losses[first:], f.Wrong[first:]} }

// Norms holds squared norms of the gradients of the examples' losses.
type Norms struct {
	Rows   []float64 // the diagonal of the tangent kernel
	OfMean float64   // the mean of the tangent kernel
}
