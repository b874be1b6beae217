package gp

import (
	"cmp"
	"iter"
	"math"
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

const (
	// siteWidth is how far a site reaches in each input, as a share of the spacing of an even grid of as many rows.
	siteWidth = 0.02
	// sameCell is the scaled difference below which a row only repeats another. Counted twice, a noisy
	// number would be evidence that there is no noise.
	sameCell = 1e-5
)

// newSample merges repeats, and groups the rows by site. It also returns where each of the given rows went.
func newSample(par linalg.Parallel, z, targets matrix) (s *sample, places []int) {
	reach := max(sameCell, siteWidth*math.Pow(float64(z.Rows), -1/float64(z.Cols)))
	roundToGrain(z.Data)
	roundToGrain(targets.Data)
	var sites [][]int
	original := data.Range(0, z.Rows)
	for i := range z.Rows {
		par.For(1, func(int) {}) // This is where an interrupted job stops.
		at := slices.IndexFunc(sites, func(site []int) bool { return within(reach, z.Row(i), z.Row(site[0])) })
		if at < 0 {
			sites = append(sites, []int{i})
			continue
		}
		twin := slices.IndexFunc(sites[at], func(j int) bool {
			return within(sameCell, z.Row(i), z.Row(j)) && within(sameCell, targets.Row(i), targets.Row(j))
		})
		if twin < 0 {
			sites[at] = append(sites[at], i)
			continue
		}
		original[i] = sites[at][twin]
		fillGaps(targets.Row(original[i]), targets.Row(i))
	}
	given, kept := &sample{z: z, targets: targets, sites: make([]int, z.Rows)}, slices.Concat(sites...)
	for number, site := range sites {
		for _, i := range site {
			given.sites[i] = number
		}
	}
	places = make([]int, z.Rows)
	for place, i := range kept {
		places[i] = place
	}
	for i := range places {
		places[i] = places[original[i]]
	}
	return given.pick(kept), places
}

// grain is far below the least noise, and far above rounding. Scaled cells are rounded to it,
// so that the same rows in other units are nearly always the same sample, bit for bit.
const grain = 0x1p-32

func roundToGrain(cells []float64) {
	for at, cell := range cells {
		cells[at] = math.Round(cell/grain) * grain
	}
}

// within reports whether no two cells differ by more than a distance. A gap differs from nothing.
func within(distance float64, a, b []float64) bool {
	for m := range a {
		if math.Abs(a[m]-b[m]) > distance {
			return false
		}
	}
	return true
}

func fillGaps(row, from []float64) {
	for m := range row {
		if math.IsNaN(row[m]) {
			row[m] = from[m]
		}
	}
}

// pick returns a sample of some rows, which must keep the sites in order.
func (s *sample) pick(rows []int) *sample {
	picked := &sample{z: linalg.New[float64](len(rows), s.z.Cols), targets: linalg.New[float64](len(rows), s.targets.Cols)}
	for to, from := range rows {
		copy(picked.z.Row(to), s.z.Row(from))
		copy(picked.targets.Row(to), s.targets.Row(from))
		picked.sites = append(picked.sites, s.sites[from])
	}
	picked.observed = rkhs.Observe(picked.targets)
	return picked
}

func (s *sample) hasDerivatives() bool { return len(s.observed) > s.z.Rows }

// isClipped reports whether three rows or more tie for the least or for the greatest value.
func (s *sample) isClipped() bool {
	values := slices.Sorted(slices.Values(column(s.targets, 0)))
	last := len(values) - 1
	return min(values[2]-values[0], values[last]-values[last-2]) < sameCell
}

// floor is the least noise that stands clear of rounding, which grows with the values since their kernels are alike.
func (s *sample) floor() float64 { return 1e-16 * float64(max(100, s.z.Rows)) }

// zeroSlope is the scaled derivative below which the least noise hides it.
const zeroSlope = 1e-7

// zeros counts an input's observed derivatives if they are all zero, and is otherwise 0.
func (s *sample) zeros(input int) (count int) {
	for i := range s.z.Rows {
		size := math.Abs(s.targets.Row(i)[1+input])
		if size > zeroSlope {
			return 0
		}
		if !math.IsNaN(size) {
			count++
		}
	}
	return count
}

// inertInputs lists the inputs that do nothing, as derivatives of zero in most rows and no others show.
func (s *sample) inertInputs() (inert []int) {
	for m := range s.targets.Cols - 1 {
		if 2*s.zeros(m) > s.z.Rows {
			inert = append(inert, m)
		}
	}
	return inert
}

// forgetZeroColumns makes gaps of any input's derivatives that are all zero. The likelihood would gain
// without end from them, by letting the amplitude vanish and calling all else noise.
func (s *sample) forgetZeroColumns() {
	for m := range s.targets.Cols - 1 {
		if s.zeros(m) == 0 {
			continue
		}
		for i := range s.z.Rows {
			s.targets.Row(i)[1+m] = math.NaN()
		}
	}
	s.observed = rkhs.Observe(s.targets)
}

// values returns the sample without its derivatives.
func (s *sample) values() *sample {
	targets := s.targets.Block(0, s.targets.Rows, 0, 1)
	return &sample{s.z, targets, rkhs.Observe(targets), s.sites}
}

// valueShare is how much of a part goes to values before any goes to derivatives.
// With many inputs, whole rows would be too few.
const valueShare = 0.3

// part returns a sample of at most so many numbers, and the rows that it has. They are drawn at random, but for
// those of the least and the greatest value, without which the part's values might all be the same.
func (s *sample) part(numbers int) (*sample, []int) {
	all := data.Range(0, s.z.Rows)
	if len(s.observed) <= numbers {
		return s, all
	}
	byValue := func(a, b int) int { return cmp.Compare(s.targets.Row(a)[0], s.targets.Row(b)[0]) }
	extremes := []int{slices.MinFunc(all, byValue), slices.MaxFunc(all, byValue)}
	order := data.Random("part", 0, 0).Perm(s.z.Rows)
	order = append(extremes, slices.DeleteFunc(order, func(i int) bool { return slices.Contains(extremes, i) })...)

	slopes := make([]int, s.z.Rows)
	for _, o := range s.observed {
		slopes[o.Point] += min(o.Entry, 1)
	}
	count := min(s.z.Rows, int(valueShare*float64(numbers)))
	room, whole := numbers-count, make([]bool, s.z.Rows)
	for at, i := range order {
		cost := slopes[i]
		if at >= count {
			cost++
		}
		if cost > room {
			break
		}
		room -= cost
		whole[i], count = true, max(count, at+1)
	}
	rows := slices.Sorted(slices.Values(order[:count]))
	part := s.pick(rows)
	for at, i := range rows {
		if !whole[i] {
			linalg.Shift(part.targets.Row(at)[1:], part.targets.Row(at)[1:], math.NaN())
		}
	}
	part.observed = rkhs.Observe(part.targets)
	return part, rows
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
