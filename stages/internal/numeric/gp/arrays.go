package gp

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Array is a named part of the model.
type Array struct {
	Name   string
	Shape  []int // none for one number
	Values []float64
	Whole  bool // its values are indices
}

func number(name string, x float64) Array { return Array{Name: name, Values: []float64{x}} }

func vector(name string, v []float64) Array {
	return Array{Name: name, Shape: []int{len(v)}, Values: v}
}

func table(name string, m matrix) Array {
	return Array{Name: name, Shape: []int{m.Rows, m.Cols}, Values: m.Data}
}

// Arrays returns all that it takes to compute the predictions, without their deviations. docs/surrogates.md does so.
func (p *Process) Arrays() []Array {
	columns := vector("columns", make([]float64, len(p.Columns)))
	columns.Whole = true
	for at, column := range p.Columns {
		columns.Values[at] = float64(column)
	}
	arrays := []Array{
		columns, vector("middles", p.Middles), vector("spans", p.Spans),
		number("target_middle", p.Middle), number("target_span", p.Span),
	}
	for k, m := range p.members {
		arrays = append(arrays, m.arrays(fmt.Sprintf("%s.%d.", m.family, k), p.weights[k])...)
	}
	return arrays
}

// arrays describe the member's surface, whose coordinates are bent inputs times its axes, up to a shift.
func (m *member) arrays(prefix string, weight float64) []Array {
	s := m.fitted
	warps, centres := slices.Clone(s.warps()), s.centres.Clone()
	axes := s.inverseLengths()
	if f := m.frame; f != nil {
		copy(warps[1:], f.earlier.warps()[1:])
		shift := times(linalg.Shape(f.middles, 1, len(f.middles)), axes)
		for i := range centres.Rows {
			floats.Add(centres.Row(i), shift.Data)
		}
		axes = times(f.earlier.inverseLengths(), times(f.axes, axes))
	}

	// A fit to values alone gets zeros for the derivatives' coefficients.
	coefficients := linalg.New[float64](s.centres.Rows, 1+s.centres.Cols)
	coefficients.Block(0, coefficients.Rows, 0, s.coefficients.Cols).CopyFrom(s.coefficients)

	// The rows are c and the two ends of the reach.
	bends := linalg.New[float64](3, len(warps))
	for entry, warp := range warps {
		b := newBend(warp)
		bends.Row(0)[entry] = float64(b)
		bends.Row(1)[entry], bends.Row(2)[entry] = b.reach()
	}

	return []Array{
		number(prefix+"weight", weight),
		number(prefix+"mean", s.mean),
		table(prefix+"axes", axes),
		table(prefix+"bends", bends),
		table(prefix+"centres", centres),
		table(prefix+"coefficients", coefficients),
	}
}

// inverseLengths returns them as a diagonal matrix.
func (p parameters) inverseLengths() matrix {
	diagonal := linalg.New[float64](p.inputs(), p.inputs())
	for m, logLength := range p.logLengths() {
		diagonal.Row(m)[m] = math.Exp(-logLength)
	}
	return diagonal
}
