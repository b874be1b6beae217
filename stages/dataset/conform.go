package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Conform returns the training examples of other as if they were d's:
// features are matched by name, and classes keep their meaning.
func (d *Data) Conform(other *Data) (data.Examples, error) {
	examples, width := other.Train.Pick(data.Range(0, other.Train.Len())), d.Train.Inputs.Width
	switch {
	case examples.Len() != d.Train.Len():
		return examples, fmt.Errorf("it has %d rows, and the run's data has %d", examples.Len(), d.Train.Len())
	case examples.Inputs.Width != width:
		return examples, fmt.Errorf("it has %d features, and the run's data has %d", examples.Inputs.Width, width)
	case (len(other.Classes) == 0) != (len(d.Classes) == 0):
		return examples, fmt.Errorf("of it and the run's data, one has classes and the other numbers")
	}
	for i := 0; len(d.Classes) > 0 && i < examples.Len(); i++ {
		name := other.Classes[int(examples.Targets[i])]
		class := slices.Index(d.Classes, name)
		if class < 0 {
			return examples, fmt.Errorf("it has the class %q, which the run's data lacks", name)
		}
		examples.Targets[i], examples.Classes = float64(class), len(d.Classes)
	}
	if d.Features == nil || other.Features == nil || slices.Equal(d.Features, other.Features) {
		return examples, nil
	}
	var order []int
	for _, name := range d.Features {
		at := slices.Index(other.Features, name)
		if at < 0 {
			at = slices.IndexFunc(other.Features, func(feature string) bool { return strings.EqualFold(feature, name) })
		}
		if at < 0 {
			return examples, fmt.Errorf("there is no column %q", name)
		}
		order = append(order, at)
	}
	reordered := &data.Inputs{Width: width}
	for _, row := range examples.Rows {
		for _, column := range order {
			reordered.Numbers = append(reordered.Numbers, examples.Inputs.Numbers[row*width+column])
		}
	}
	examples.Inputs, examples.Rows = reordered, data.Range(0, examples.Len())
	return examples, nil
}
