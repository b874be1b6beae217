package gp

import (
	"iter"
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A sample is training rows in scaled units, without repeats.
type sample struct {
	z matrix
	// targets has a value for each row and then, unless there are none, its derivatives, with NaN for a gap.
	targets  matrix
	observed []rkhs.Observation
	// sites numbers the groups of rows whose inputs are all but the same. It never decreases from row to row.
	// A site is left out as a whole, since one of its rows would give the others away.
	sites []int
}

// pick returns a sample of some rows, which must keep the sites in order.
func (s *sample) pick(rows []int) *sample {
	picked := &sample{
		z:       linalg.New[float64](len(rows), s.z.Cols),
		targets: linalg.New[float64](len(rows), s.targets.Cols),
	}
	for to, from := range rows {
		copy(picked.z.Row(to), s.z.Row(from))
		copy(picked.targets.Row(to), s.targets.Row(from))
		picked.sites = append(picked.sites, s.sites[from])
	}
	picked.observed = rkhs.Observe(picked.targets)
	return picked
}

func (s *sample) hasDerivatives() bool { return len(s.observed) > s.z.Rows }

// derivativesByInput counts those that were observed.
func (s *sample) derivativesByInput() []int {
	counts := make([]int, 1+s.z.Cols)
	for _, o := range s.observed {
		counts[o.Entry]++
	}
	return counts[1:]
}

// hasWholeGradients reports whether each row has all its derivatives or none, and some row has them.
func (s *sample) hasWholeGradients() bool {
	isPartial := func(count int) bool { return count > 0 && count < s.z.Cols }
	return s.hasDerivatives() && !slices.ContainsFunc(s.derivativesByRow(), isPartial)
}

// probes returns points at which a user might ask for a prediction. Each is a row, moved by half the difference of two
// others, and kept within the ranges. So inputs that go together in the rows do so in the probes too.
func (s *sample) probes() matrix {
	const count = 64
	rng := data.Random("probes", 0, 0)
	anyRow := func() []float64 { return s.z.Row(rng.IntN(s.z.Rows)) }
	probes := linalg.New[float64](count, s.z.Cols)
	order := rng.Perm(s.z.Rows)
	for i := range count {
		row, from, to := s.z.Row(order[i%len(order)]), anyRow(), anyRow()
		for m := range row {
			probes.Row(i)[m] = min(max(row[m]+(to[m]-from[m])/2, -0.5), 0.5)
		}
	}
	return probes
}

// isClipped reports whether three rows or more tie for the least or for the greatest value.
func (s *sample) isClipped() bool {
	values := slices.Sorted(slices.Values(column(s.targets, 0)))
	last := len(values) - 1
	return min(values[2]-values[0], values[last]-values[last-2]) < sameCell
}

// floor is the least noise that stands clear of rounding, which grows with the values since their kernels are alike.
func (s *sample) floor() float64 {
	const rounding, fewestRows = 1e-16, 10 // Fewer rows would leave no margin over one entry's rounding.
	return rounding * float64(max(fewestRows, s.z.Rows))
}

// values returns the sample without its derivatives.
func (s *sample) values() *sample {
	targets := s.targets.Block(0, s.targets.Rows, 0, 1)
	return &sample{s.z, targets, rkhs.Observe(targets), s.sites}
}

// siteRanges yields the range of each site's observations.
func (s *sample) siteRanges() iter.Seq2[int, int] {
	return func(yield func(top, bottom int) bool) {
		top := 0
		for q, o := range s.observed {
			isLast := q+1 == len(s.observed) || s.sites[s.observed[q+1].Point] != s.sites[o.Point]
			if !isLast {
				continue
			}
			if !yield(top, q+1) {
				return
			}
			top = q + 1
		}
	}
}
