// Package model holds the stages that declare networks and kernels. Start at Network, which is the value of every
// model that solvers can train, and at the Blueprint that it gives for a Task.
//
// The built-in networks are in mlp.go, nasbench.go and network.go, whose layers are listed in layers.go.
// A Go plugin adds a model by building a graph and handing it to FromGraph.
package model

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Network is the value of a model that solvers can train. Its input and output widths wait for the data and the loss.
type Network interface {
	Build(job *registry.Job, task Task) (Blueprint, error)
}

// An Acceptor is a model's parameters that let check find a misfit with the data before anything runs.
type Acceptor interface {
	// Accepts says why the model cannot be built for a task, as far as the task is known.
	Accepts(task Task) error
}

// A Blueprint is a network with all its sizes.
type Blueprint struct {
	// Float32 and Float64 make the network in each precision, with its initial weights.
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
	Candidate bool
	// Disconnected marks a candidate whose outputs do not depend on its input.
	Disconnected bool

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

// Parameters counts the weights that training moves.
func (b Blueprint) Parameters() int {
	count := 0
	for _, tensor := range b.Tensors {
		if !tensor.Fixed {
			count += tensor.Size()
		}
	}
	return count
}

// Depth counts the arrays of weights that training moves, biases and normalizations aside.
func (b Blueprint) Depth() int {
	count := 0
	for _, tensor := range b.Tensors {
		if tensor.IsMatrix() {
			count++
		}
	}
	return count
}
