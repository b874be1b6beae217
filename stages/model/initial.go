package model

import (
	"fmt"
	"math/rand/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Initial says where a network's weights start: at those of a file, or else at random ones.
type Initial struct {
	Seed  int
	Given StateDict
}

// NewInitial reads the file, unless it is nil.
func NewInitial(seed int, file *registry.File) (Initial, error) {
	if file == nil {
		return Initial{Seed: seed}, nil
	}
	given, err := ReadStateDict(*file)
	return Initial{Seed: seed, Given: given}, err
}

// Start returns a function that gives the initial list of weights. Kind and the seed choose the random ones.
// It draws only when it is called, so that a solver can first check that there is room.
func (in Initial) Start(kind string, tensors []nn.Tensor, draw func(*rand.Rand) []float64) (func() []float64, error) {
	if in.Given == nil {
		return func() []float64 { return draw(data.Random(kind, in.Seed, 0)) }, nil
	}
	given, err := in.Arranged(tensors)
	if err != nil {
		return nil, err
	}
	return func() []float64 { return given }, nil
}

// Arranged lists the file's weights in the order of some tensors. There must be a file.
func (in Initial) Arranged(tensors []nn.Tensor) ([]float64, error) {
	weights, err := Arrange(in.Given, tensors)
	if err != nil {
		return nil, fmt.Errorf("the model's weights do not fit it: %w", err)
	}
	return weights, nil
}

// GivenWeights lists the file's weights for a graph, or returns nil if there is no file.
func (in Initial) GivenWeights(g *graph.Graph) ([]float64, error) {
	if in.Given == nil {
		return nil, nil
	}
	return in.Arranged(describeGraph(g).Tensors)
}
