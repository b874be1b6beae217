package datasets

import (
	"slices"

	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Each split has random numbers of its own, so that the size of one does not change the other.
const (
	trainStream = iota
	testStream
)

func splitOf(examples data.Examples) dataset.Split {
	return dataset.Split{Rows: examples.Rows, Targets: examples.Targets}
}

// A draw is some examples of a source's split, by their positions in it.
type draw struct {
	from      data.Examples
	positions []int
}

func allOf(examples data.Examples) draw { return draw{examples, data.Range(0, examples.Len())} }

func (d draw) count() int { return len(d.positions) }

// examples returns a copy, whose targets the caller may change.
func (d draw) examples() data.Examples { return d.from.Pick(d.positions) }

// pick draws from a draw, by positions in that.
func (d draw) pick(among []int) draw {
	picked := draw{d.from, make([]int, len(among))}
	for i, at := range among {
		picked.positions[i] = d.positions[at]
	}
	return picked
}

// partition returns the examples whose stored rows are among the given ones, and the others.
func partition(examples data.Examples, rows []int) (among, others draw) {
	given := make([]bool, slices.Max(examples.Rows)+1)
	for _, row := range rows {
		given[row] = true
	}
	among = draw{examples, []int{}}
	others = draw{examples, []int{}}
	for at, row := range examples.Rows {
		if given[row] {
			among.positions = append(among.positions, at)
		} else {
			others.positions = append(others.positions, at)
		}
	}
	return among, others
}
