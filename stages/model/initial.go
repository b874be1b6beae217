package model

import (
	"fmt"
	"math/rand/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Initial says where a network's weights start: at those of a file, or else at random ones.
type Initial struct {
	Seed  int
	Given map[string]Tensor
}

func newInitial(seed int, file *registry.File) (Initial, error) {
	if file == nil {
		return Initial{Seed: seed}, nil
	}
	content, err := file.Read()
	if err != nil {
		return Initial{}, err
	}
	given, err := readSafetensors(content)
	if err != nil {
		return Initial{}, fmt.Errorf("%s: %w", file.Path, err)
	}
	return Initial{Given: given}, nil
}

// weights draws only when asked, so that a solver can first check that there is room.
func (in Initial) weights(kind string, tensors []Tensor, draw func(*rand.Rand) []float64) (func() []float64, error) {
	if in.Given == nil {
		return func() []float64 { return draw(data.Random(kind, in.Seed, 0)) }, nil
	}
	given, err := arrange(in.Given, tensors)
	if err != nil {
		return nil, fmt.Errorf("the model's weights: %w", err)
	}
	return func() []float64 { return given }, nil
}
