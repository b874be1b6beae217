package gp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Scaling maps the inputs that vary and the values to [−½, ½].
// All else works in those units, so no result depends on the user's.
type Scaling struct {
	Width int // of a row of inputs
	// Columns lists the inputs that the process takes, and Inert those that vary but do nothing. The rest are constant.
	Columns, Inert []int
	Middles, Spans []float64 // of Columns
	Middle, Span   float64   // of the values
}

// Varies reports whether two numbers differ by more than the rounding of a few operations.
func Varies(a, b float64) bool {
	const rounding = 0x1p-50
	return math.Abs(a-b) > rounding*max(math.Abs(a), math.Abs(b))
}

func newScaling(x, targets matrix) (Scaling, error) {
	s := Scaling{Width: x.Cols}
	columns := x.T().Clone()
	for m := range x.Cols {
		low, high := floats.Min(columns.Row(m)), floats.Max(columns.Row(m))
		if Varies(low, high) {
			s.Columns = append(s.Columns, m)
			s.Middles = append(s.Middles, low/2+high/2)
			s.Spans = append(s.Spans, high-low)
		}
	}
	values := column(targets, 0)
	if s.Columns == nil {
		return s, errFewRows
	}
	if !Varies(floats.Min(values), floats.Max(values)) {
		return s, fmt.Errorf("the target is %g in every training row, so nothing tells how far off a prediction could be: "+
			"check that it is the right column, or add rows where it differs", values[0])
	}
	s.Middle = floats.Min(values)/2 + floats.Max(values)/2
	s.Span = floats.Max(values) - floats.Min(values)
	if math.IsInf(s.Span, 1) || slices.Contains(s.Spans, math.Inf(1)) {
		return s, errors.New("a column's range is too large for float64: give it in larger units")
	}
	return s, nil
}

// drop makes some of the scaled inputs inert.
func (s *Scaling) drop(inputs []int) {
	for _, m := range slices.Backward(inputs) {
		s.Inert = append(s.Inert, s.Columns[m])
		s.Columns = slices.Delete(s.Columns, m, m+1)
		s.Middles = slices.Delete(s.Middles, m, m+1)
		s.Spans = slices.Delete(s.Spans, m, m+1)
	}
}

func column(m matrix, at int) []float64 { return m.Block(0, m.Rows, at, at+1).Clone().Data }

// inputs returns the scaled inputs of each row.
func (s Scaling) inputs(x matrix) matrix {
	z := linalg.New[float64](x.Rows, len(s.Columns))
	for i := range x.Rows {
		for m, from := range s.Columns {
			z.Row(i)[m] = (x.Row(i)[from] - s.Middles[m]) / s.Spans[m]
		}
	}
	return z
}

// targets scales rows of a value and perhaps a gradient.
func (s Scaling) targets(given matrix) matrix {
	columns := s.Columns
	if given.Cols == 1 {
		columns = nil
	}
	scaled := linalg.New[float64](given.Rows, 1+len(columns))
	for i := range given.Rows {
		scaled.Row(i)[0] = (given.Row(i)[0] - s.Middle) / s.Span
		for m, from := range columns {
			scaled.Row(i)[1+m] = given.Row(i)[1+from] * s.Spans[m] / s.Span
		}
	}
	return scaled
}

// restore returns some rows of a prediction, in the user's units. The derivative in a constant input is NaN.
func (s Scaling) restore(scaled Prediction, rows []int) Prediction {
	restored := unknown(len(rows), s.Width)
	for i, row := range rows {
		from, to := scaled.Means.Row(row), restored.Means.Row(i)
		to[0] = s.Middle + s.Span*from[0]
		for m, at := range s.Columns {
			to[1+at] = from[1+m] * s.Span / s.Spans[m]
		}
		for _, at := range s.Inert {
			to[1+at] = 0
		}
		restored.Deviations[i] = s.Span * scaled.Deviations[row]
	}
	return restored
}
