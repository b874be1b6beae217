// Package model holds the stages that declare networks and kernels. A Go plugin adds a model by giving a Network.
package model

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Network is the value of a model that solvers can train. Its input and output widths wait for the data and the loss.
type Network interface {
	Build(job *registry.Job, task Task) (Blueprint, error)
}

// A Task is what a network is built for. At check, a size that is not known yet is zero.
type Task struct {
	Width   int        // of a row
	Shape   data.Shape // of a row, if it is an image
	Flat    bool       // the rows are known to be no images
	Outputs int
	Loss    nn.Loss
	// Examples holds the training rows, for a network that can only be known by trying it. At check there are none.
	Examples data.Examples
}

// TaskOf returns the task of learning some examples.
func TaskOf(examples data.Examples, loss nn.Loss) Task {
	shape := examples.Inputs.Shape()
	return Task{
		Width: examples.Inputs.Width, Shape: shape, Flat: shape.Size() == 0,
		Outputs: loss.Outputs(examples.Classes), Loss: loss, Examples: examples,
	}
}

// A model's parameters may have these methods, so that check finds a mistake before anything runs.
type (
	// An Acceptor says why it cannot be built for a task, as far as the task is known.
	Acceptor interface{ Accepts(task Task) error }
	// A Lacker says why the model lacks an ability, in words that follow its name. Otherwise it returns "".
	Lacker interface {
		Lacks(ability registry.Ability) string
	}
)

// The abilities of a network. Every network has the first three.
const (
	Weights       registry.Ability = "weights"
	Outputs       registry.Ability = "outputs and losses"
	GradientNorms registry.Ability = "the norms of rows' gradients"
	Kernels       registry.Ability = "tangent kernels"
	Hessian       registry.Ability = "exact products with the Hessian"
	OneMode       registry.Ability = "a network that trains as it is scored"
	OwnScores     registry.Ability = "a network that scores each row by itself"
	Limit         registry.Ability = "a limit at infinite width"
	Chain         registry.Ability = "a chain of linear layers"
	PlainChain    registry.Ability = "dense layers without biases, between tanh or relu"
	DenseLayers   registry.Ability = "only dense layers, with activations between them"
	RandomStart   registry.Ability = "initial weights that are drawn at random"
)

// Gives adds the abilities of every network to some others.
func Gives(others registry.Gives) registry.Gives {
	others[Weights], others[Outputs], others[GradientNorms] = "", "", ""
	return others
}

// A Blueprint is a network with all its sizes.
type Blueprint struct {
	Float32 func() nn.Network[float32]
	Float64 func() nn.Network[float64]
	// Tensors says what a list of the network's weights holds, in order: PyTorch's state_dict.
	Tensors []nn.Tensor
	// Description holds what another program needs to rebuild the network.
	Description map[string]any

	// Given says that the initial weights come from a file, and so may have seen the data.
	Given bool
	// Opaque says that it is the user's own code.
	// That may load trained weights by itself, and may read large inputs as token ids.
	Opaque bool
	// Kinked says that the gradient jumps somewhere, as ReLU's does.
	Kinked bool
	// TwoModes says that a step of training sees another function than scores do, as with batch norm or dropout.
	TwoModes bool
	// ScoresBatches says that a row's score depends on the other rows of its batch.
	ScoresBatches bool
	// NoKernels says that its views are neither nn.KernelView nor nn.FactoredView.
	NoKernels bool
	// NoHessian says that its views must not be asked for one, since a plugin's layer has no second derivatives.
	NoHessian bool
	// Candidate marks one of a search's many networks, whose failure to train is a result and not an error.
	Candidate, Disconnected bool

	// Limit is the network whose infinite width it approaches. Only the built-in mlp has one.
	Limit *mlp.Architecture
	// Chain is its linear layers, if only activations and pooling lie between them, or else nil.
	Chain *nn.Chain
	// Activations holds those after each layer of a Chain that is only dense layers with activations between them.
	// It is nil for any other network.
	Activations [][]nn.Activation
	// BatchNorms lists its batch norms.
	BatchNorms []nn.BatchNorm
}

const (
	hasGivenWeights   = "has weights from a file, which may have seen the rows"
	normalizesBatches = "normalizes over its batch"
)

// Lacks implements Lacker.
func (b Blueprint) Lacks(ability registry.Ability) string {
	switch {
	case ability == OneMode && b.TwoModes:
		return "trains in another mode than it is scored in, as with batch norm or dropout"
	case ability == OwnScores && b.ScoresBatches:
		return normalizesBatches
	case ability == RandomStart && b.Given:
		return hasGivenWeights
	case ability == Kernels && b.NoKernels,
		ability == DenseLayers && b.Activations == nil,
		ability == Limit && b.Limit == nil,
		ability == Chain && b.Chain == nil,
		ability == PlainChain && (b.Chain == nil || !b.Chain.Plain()):
		return "does not have that"
	}
	return ""
}

// Parameters counts the weights that training moves.
func (b Blueprint) Parameters() (count int) {
	for _, tensor := range b.Tensors {
		if !tensor.Fixed {
			count += tensor.Size()
		}
	}
	return count
}

// Depth counts the arrays of weights that training moves, biases and normalizations aside.
func (b Blueprint) Depth() (count int) {
	for _, tensor := range b.Tensors {
		if tensor.IsMatrix() {
			count++
		}
	}
	return count
}
