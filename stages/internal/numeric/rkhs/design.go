package rkhs

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Observation names one number at a point. Entry 0 is the value, and entry 1 + m the derivative in dimension m.
type Observation struct{ Point, Entry int }

// A Design is points, with what is observed at them. Its observations are the rows of a Gram matrix.
// Those of one point should follow each other, as most of their work is then done once.
type Design struct {
	Points   matrix // divided by the lengths
	Observed []Observation
}

// Observe lists the entries that are not NaN, in a matrix with a row for each point.
func Observe(targets matrix) []Observation {
	var observed []Observation
	for i := range targets.Rows {
		for entry, target := range targets.Row(i) {
			if !math.IsNaN(target) {
				observed = append(observed, Observation{i, entry})
			}
		}
	}
	return observed
}

// Values is the design that observes only the value at each point.
func Values(points matrix) Design {
	values := linalg.New[float64](points.Rows, 1)
	return Design{points, Observe(values)}
}

// Gather returns the observed entries of a matrix with a row for each point.
func (d Design) Gather(m matrix) []float64 {
	numbers := make([]float64, len(d.Observed))
	for q, o := range d.Observed {
		numbers[q] = m.Row(o.Point)[o.Entry]
	}
	return numbers
}

// Scatter reverses Gather. It leaves the other entries of m as they are.
func (d Design) Scatter(numbers []float64, m matrix) {
	for q, o := range d.Observed {
		m.Row(o.Point)[o.Entry] = numbers[q]
	}
}

// hasDerivatives reports whether any observation is one.
func (d Design) hasDerivatives() bool {
	return slices.ContainsFunc(d.Observed, func(o Observation) bool { return o.Entry > 0 })
}

// pick returns the design of the observations at some rising positions, with only their points.
func (d Design) pick(positions []int) Design {
	var picked Design
	var coordinates []float64
	points, last := 0, -1
	for _, q := range positions {
		o := d.Observed[q]
		if o.Point != last {
			coordinates = append(coordinates, d.Points.Row(o.Point)...)
			points++
			last = o.Point
		}
		picked.Observed = append(picked.Observed, Observation{points - 1, o.Entry})
	}
	picked.Points = linalg.Shape(coordinates, points, d.Points.Cols)
	return picked
}

// runs returns where each point's observations start, and then where the last point's end.
func (d Design) runs() []int {
	var starts []int
	for q, o := range d.Observed {
		if q == 0 || o.Point != d.Observed[q-1].Point {
			starts = append(starts, q)
		}
	}
	return append(starts, len(d.Observed))
}
