package gp

import (
	"cmp"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// valueShare is how much of a part goes to values before any goes to derivatives.
// With many inputs, whole rows would be too few.
const valueShare = 0.3

// part returns a sample of at most so many numbers, drawn at random, and the rows that it has.
func (s *sample) part(numbers int) (*sample, []int) {
	if len(s.observed) <= numbers {
		return s, data.Range(0, s.z.Rows)
	}
	order := s.drawingOrder()
	derivatives := s.derivativesByRow()

	// The first count rows give their values. Then rows come whole, in the same order, for as long as they fit.
	count := min(s.z.Rows, int(valueShare*float64(numbers)))
	room := numbers - count
	isWhole := make([]bool, s.z.Rows)
	for at, i := range order {
		cost := derivatives[i]
		if at >= count {
			cost++
		}
		if cost > room {
			break
		}
		room -= cost
		isWhole[i] = true
		count = max(count, at+1)
	}

	rows := slices.Sorted(slices.Values(order[:count]))
	part := s.pick(rows)
	for at, i := range rows {
		if !isWhole[i] {
			gradient := part.targets.Row(at)[1:]
			linalg.Shift(gradient, gradient, math.NaN())
		}
	}
	part.observed = rkhs.Observe(part.targets)
	return part, rows
}

// drawingOrder shuffles the rows. Those of the least and the greatest value come first,
// since without them a part's values might all be the same.
func (s *sample) drawingOrder() []int {
	all := data.Range(0, s.z.Rows)
	byValue := func(a, b int) int { return cmp.Compare(s.targets.Row(a)[0], s.targets.Row(b)[0]) }
	extremes := []int{slices.MinFunc(all, byValue), slices.MaxFunc(all, byValue)}
	shuffled := data.Random("part", 0, 0).Perm(s.z.Rows)
	others := slices.DeleteFunc(shuffled, func(i int) bool { return slices.Contains(extremes, i) })
	return append(extremes, others...)
}

func (s *sample) derivativesByRow() []int {
	counts := make([]int, s.z.Rows)
	for _, o := range s.observed {
		if o.Entry > 0 {
			counts[o.Point]++
		}
	}
	return counts
}
