package model

import (
	"fmt"
	"math/rand/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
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

// Start returns the initial list of weights of a network of some kind.
// It draws only when asked, so that a solver can first check that there is room.
func (in Initial) Start(kind string, tensors []nn.Tensor, draw func(*rand.Rand) []float64) (func() []float64, error) {
	if in.Given == nil {
		return func() []float64 { return draw(data.Random(kind, in.Seed, 0)) }, nil
	}
	given, err := Arrange(in.Given, tensors)
	if err != nil {
		return nil, fmt.Errorf("the model's weights do not fit it: %w", err)
	}
	return func() []float64 { return given }, nil
}
