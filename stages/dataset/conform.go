package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Conform is Adopt for a set that must have as many rows as d.
func (d *Data) Conform(other *Data) (data.Examples, error) {
	if other.Train.Len() != d.Train.Len() {
		return data.Examples{}, fmt.Errorf("it has %d rows, and the run's data has %d", other.Train.Len(), d.Train.Len())
	}
	return d.Adopt(other)
}

// Adopt returns the training examples of other as if they were d's. Columns are matched by name,
// classes and categories keep their meaning, and the scales and means are those that d learned.
func (d *Data) Adopt(other *Data) (data.Examples, error) {
	examples := other.Train.Pick(data.Range(0, other.Train.Len()))
	examples.Inputs = other.stored
	switch width := d.stored.Width; {
	case examples.Inputs.Width != width:
		return examples, fmt.Errorf("it has %d features, and the run's data has %d", examples.Inputs.Width, width)
	case (len(other.Classes) == 0) != (len(d.Classes) == 0):
		return examples, errors.New("of it and the run's data, one has classes and the other numbers")
	}
	if len(d.Classes) > 0 {
		classes := positionsIn(d.Classes, other.Classes)
		for i, own := range examples.Targets {
			class := classes[int(own)]
			if class < 0 {
				return examples, fmt.Errorf("it has the class %q, which the run's data lacks", other.Classes[int(own)])
			}
			examples.Targets[i] = float64(class)
		}
		examples.Classes = len(d.Classes)
	}
	order, err := d.columnsIn(other)
	if err != nil || slices.IsSorted(order) && !d.preparation.learns() && !other.preparation.learns() {
		return examples, err
	}
	inputs, err := d.rearrange(examples, other, order)
	examples.Inputs, examples.Rows = inputs, data.Range(0, examples.Len())
	return examples, err
}

// positionsIn returns where each name is among the known ones, or −1.
func positionsIn(known, names []string) []int {
	after := map[string]int{}
	for at, name := range known {
		after[name] = at + 1
	}
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = after[name] - 1
	}
	return positions
}

// columnsIn finds each of d's stored columns among other's. Columns without names go by position.
func (d *Data) columnsIn(other *Data) ([]int, error) {
	if d.columns == nil || other.columns == nil {
		return data.Range(0, d.stored.Width), nil
	}
	lower := func(names []string) (lowered []string) {
		for _, name := range names {
			lowered = append(lowered, strings.ToLower(name))
		}
		return lowered
	}
	order := positionsIn(other.columns, d.columns)
	anyCase := positionsIn(lower(other.columns), lower(d.columns))
	taken := make([]bool, len(order))
	for j := range order {
		if order[j] < 0 {
			order[j] = anyCase[j]
		}
		if order[j] < 0 || taken[order[j]] {
			return nil, fmt.Errorf("it has no feature %q", d.columns[j])
		}
		taken[order[j]] = true
	}
	return order, nil
}

// rearrange stores other's examples as d's are stored, and reads them through d's encoding.
func (d *Data) rearrange(examples data.Examples, other *Data, order []int) (*data.Inputs, error) {
	theirs, width := data.Matrix[float64](nil, examples, 1), len(order)
	ours := &data.Inputs{Width: width, Numbers: make([]float64, theirs.Rows*width), Grid: d.stored.Shape()}
	encoding := slices.Clone(d.Train.Inputs.Encoding())
	for j, from := range order {
		known, names := d.preparation.categoriesOf(j), other.preparation.categoriesOf(from)
		if (known == nil) != (names == nil) {
			return nil, fmt.Errorf("its feature %d is categorical in only one of it and the run's data", from+1)
		}
		if known != nil { // the set keeps its own codes, and the encoding is given in those
			encoding[j].Indicator = translate(positionsIn(known, names), encoding[j].Indicator)
		}
		for i := range theirs.Rows {
			x := theirs.Row(i)[from]
			if math.IsNaN(x) && !d.preparation.Fill {
				return nil, fmt.Errorf("its feature %q has gaps, and the run's data does not have missing: mean",
					other.columns[from])
			}
			ours.Numbers[i*width+j] = x
		}
	}
	return ours.Encoded(encoding), nil
}

// translate replaces each code by its indicator, and keeps −1.
func translate(codes, indicators []int) []int {
	for i, code := range codes {
		if code >= 0 {
			codes[i] = indicators[code]
		}
	}
	return codes
}
