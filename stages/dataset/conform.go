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
	if other.stored.Width != d.stored.Width {
		return data.Examples{}, fmt.Errorf("it has %d features, and the run's data has %d",
			other.stored.Width, d.stored.Width)
	}
	examples := other.Train.Pick(data.Range(0, other.Train.Len())) // This copies the targets.
	examples.Inputs = other.stored
	examples.Classes = len(d.Classes)
	if err := d.renumberClasses(examples.Targets, other.Classes); err != nil {
		return data.Examples{}, err
	}
	order, err := d.columnsIn(other)
	if err != nil {
		return data.Examples{}, err
	}
	storedAlike := slices.IsSorted(order) && !d.preparation.learns() && !other.preparation.learns()
	if storedAlike {
		return examples, nil
	}
	if examples.Inputs, err = d.rearrange(examples, other, order); err != nil {
		return data.Examples{}, err
	}
	examples.Rows = data.Range(0, examples.Len())
	return examples, nil
}

// renumberClasses turns targets that are positions among other classes into positions among d's.
func (d *Data) renumberClasses(targets []float64, classes []string) error {
	if (len(classes) == 0) != (len(d.Classes) == 0) {
		return errors.New("of it and the run's data, one has classes and the other numbers")
	}
	if len(classes) == 0 {
		return nil
	}
	positions := positionsIn(d.Classes, classes)
	for i, target := range targets {
		position := positions[int(target)]
		if position == none {
			return fmt.Errorf("it has the class %q, which the run's data lacks", classes[int(target)])
		}
		targets[i] = float64(position)
	}
	return nil
}

// positionsIn returns where each name is among the known ones, or none.
func positionsIn(known, names []string) []int {
	byName := map[string]int{}
	for at, name := range known {
		byName[name] = at
	}
	positions := make([]int, len(names))
	for i, name := range names {
		at, found := byName[name]
		if !found {
			at = none
		}
		positions[i] = at
	}
	return positions
}

// columnsIn finds each of d's stored columns among other's, in another letter case if need be.
// Columns without names go by position.
func (d *Data) columnsIn(other *Data) ([]int, error) {
	if d.columns == nil || other.columns == nil {
		return data.Range(0, d.stored.Width), nil
	}
	order := positionsIn(other.columns, d.columns)
	anyCase := positionsIn(lowered(other.columns), lowered(d.columns))
	taken := make([]bool, len(order))
	for j := range order {
		if order[j] == none {
			order[j] = anyCase[j]
		}
		if order[j] == none || taken[order[j]] {
			return nil, fmt.Errorf("it has no feature %q", d.columns[j])
		}
		taken[order[j]] = true
	}
	return order, nil
}

func lowered(names []string) (lower []string) {
	for _, name := range names {
		lower = append(lower, strings.ToLower(name))
	}
	return lower
}

// rearrange stores other's examples as d's are stored, and reads them through d's encoding.
// Order gives the column of other for each of d's.
func (d *Data) rearrange(examples data.Examples, other *Data, order []int) (*data.Inputs, error) {
	theirs := data.Matrix[float64](nil, examples, 1)
	width := len(order)
	ours := &data.Inputs{Width: width, Numbers: make([]float64, theirs.Rows*width), Grid: d.stored.Shape()}
	encoding := slices.Clone(d.Train.Inputs.Encoding())
	for j, from := range order {
		ourCategories := d.preparation.categoriesOf(j)
		theirCategories := other.preparation.categoriesOf(from)
		if (ourCategories == nil) != (theirCategories == nil) {
			return nil, fmt.Errorf("its feature %d is categorical in only one of it and the run's data", from+1)
		}
		if ourCategories != nil { // The examples keep their own codes, so the encoding is given in those.
			ourCodes := positionsIn(ourCategories, theirCategories)
			encoding[j].Indicator = indicatorsOf(ourCodes, encoding[j].Indicator)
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

// indicatorsOf replaces each code but none by its indicator, in place.
func indicatorsOf(codes, indicators []int) []int {
	for i, code := range codes {
		if code != none {
			codes[i] = indicators[code]
		}
	}
	return codes
}
