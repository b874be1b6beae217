// Package model holds the stages that declare networks and kernels.
package model

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Network is the value of a model that solvers can train. Its input and output widths wait for the data and the loss.
type Network interface {
	Build(examples data.Examples, loss nn.Loss) (Blueprint, error)
}

// BatchCoupled marks the parameters of a network whose output for one example depends on the others in its batch.
type BatchCoupled interface{ batchCoupled() }

// A Blueprint is a network with all its sizes.
type Blueprint struct {
	Float32 func() nn.Network[float32]
	Float64 func() nn.Network[float64]
	// Tensors says what a list of the network's weights holds, in order.
	Tensors []Tensor
	// Description holds what another program needs to rebuild the network.
	Description map[string]any
	// Candidate marks one of a search's many networks, whose failure to train is a result and not an error.
	Candidate, Disconnected bool
	// Given says that the initial weights come from a file, and so may have seen the data.
	Given bool
	// Kinked says that the gradient jumps somewhere, as ReLU's does.
	Kinked bool
	// MLP is nil for any other network.
	MLP *mlp.Architecture
}

// Parameters counts the weights.
func (b Blueprint) Parameters() (count int) {
	for _, tensor := range b.Tensors {
		count += tensor.Size()
	}
	return count
}
