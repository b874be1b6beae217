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

// A StateDict is the content of a safetensors file, by name.
type StateDict map[string]Array

// An Array holds a tensor's values in row-major order.
type Array struct {
	Shape  []int
	Values []float64
}

// ReadStateDict reads a safetensors file.
func ReadStateDict(file registry.File) (StateDict, error) {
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
// The error names every array that is missing, extra, misshapen or infinite.
func Arrange(given StateDict, wanted []nn.Tensor) ([]float64, error) {
	var weights []float64
	var missing, misshapen, infinite []string
	extra := maps.Clone(given)
	for _, want := range wanted {
		name, got, found := given.find(want)
		if !found {
			missing = append(missing, want.Name)
			continue
		}
		for _, alias := range want.Names() {
			delete(extra, alias)
		}
		if !slices.Equal(got.Shape, want.Shape) {
			const format = "%s (%v, where this model on this data needs %v)"
			misshapen = append(misshapen, fmt.Sprintf(format, name, got.Shape, want.Shape))
		}
		// A fixed array may be a mask, which is infinite in places.
		if !want.Fixed && slices.ContainsFunc(got.Values, isInfinite) {
			infinite = append(infinite, name)
		}
		weights = append(weights, got.Values...)
	}
	faults := slices.Concat(
		describeFault("missing", missing),
		describeFault("extra", slices.Sorted(maps.Keys(extra))),
		describeFault("misshapen", misshapen),
		describeFault("infinite", infinite),
	)
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return weights, nil
}

// find returns a tensor's array under the first of its names that the file has.
func (d StateDict) find(tensor nn.Tensor) (name string, array Array, found bool) {
	for _, name := range tensor.Names() {
		if array, found := d[name]; found {
			return name, array, true
		}
	}
	return "", Array{}, false
}

func isInfinite(x float64) bool { return math.IsInf(x, 0) }

// mostNamed keeps the error short when a file belongs to another model, and so none of its arrays fit.
const mostNamed = 12

// describeFault returns a text that names the first few arrays with some fault, or no text if there are none.
func describeFault(fault string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	text := fault + ": " + strings.Join(names[:min(mostNamed, len(names))], ", ")
	if len(names) > mostNamed {
		text += fmt.Sprintf(" and %d more", len(names)-mostNamed)
	}
	return []string{text}
}
