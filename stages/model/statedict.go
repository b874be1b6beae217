package model

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Tensor is a named array. In a Blueprint it has no values.
type Tensor struct {
	Name   string
	Shape  []int
	Values []float64

	// Fixed marks a buffer or a frozen weight, which no gradient moves.
	Fixed bool
	// Whole marks an array of whole numbers, such as batch norm's count of batches.
	Whole bool
	// Entrywise marks the scale or the shift of a normalization, which is no matrix whatever its shape.
	Entrywise bool
	// Scale is a fixed factor that the network multiplies the array by. Zero stands for none.
	Scale float64
	// Aliases holds the other names of a tied weight. A file may have it under any of them.
	Aliases []string
}

// Size counts the entries.
func (t Tensor) Size() int { return nn.Entries(t.Shape) }

// IsMatrix reports whether the array is trained, has several axes, and is neither a bias nor a normalization's scale.
func (t Tensor) IsMatrix() bool {
	return len(t.Shape) > 1 && t.Size() > 0 && !t.Fixed && !t.Entrywise && !strings.HasSuffix(t.Name, "bias")
}

func (t Tensor) names() []string { return append([]string{t.Name}, t.Aliases...) }

// ReadStateDict reads a safetensors file.
func ReadStateDict(file registry.File) (map[string]Tensor, error) {
	content, err := file.Read()
	if err != nil {
		return nil, err
	}
	given, err := readSafetensors(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return given, nil
}

// Arrange lists a file's values in the order of the wanted tensors.
// The error names every array that is missing, extra or misshapen.
func Arrange(given map[string]Tensor, wanted []Tensor) (weights []float64, err error) {
	extra := maps.Clone(given)
	var missing, misshapen, infinite []string
	for _, want := range wanted {
		names := want.names()
		at := slices.IndexFunc(names, func(name string) bool { _, ok := given[name]; return ok })
		if at < 0 {
			missing = append(missing, want.Name)
			continue
		}
		for _, name := range names {
			delete(extra, name)
		}
		got := given[names[at]]
		if !slices.Equal(got.Shape, want.Shape) {
			misshapen = append(misshapen, fmt.Sprintf("%s (%v, where this model on this data needs %v)",
				got.Name, got.Shape, want.Shape))
		}
		// A fixed array may be a mask, which is infinite in places.
		if !want.Fixed && slices.ContainsFunc(got.Values, func(x float64) bool { return math.IsInf(x, 0) }) {
			infinite = append(infinite, got.Name)
		}
		weights = append(weights, got.Values...)
	}
	faults := slices.Concat(
		listed("missing", missing), listed("extra", slices.Sorted(maps.Keys(extra))),
		listed("misshapen", misshapen), listed("infinite", infinite),
	)
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return weights, nil
}

// listed names the first few arrays with some fault, if there are any.
func listed(fault string, names []string) []string {
	const most = 12
	if len(names) == 0 {
		return nil
	}
	text := fault + ": " + strings.Join(names[:min(most, len(names))], ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return []string{text}
}
