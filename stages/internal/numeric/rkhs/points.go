package rkhs

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// points are scaled coordinates, followed by a column of ones.
type points struct {
	matrix
	squares []float64 // of their lengths
	// far says that some point lies so many lengths from the origin that products of coordinates would lose
	// the digits of their differences. Such points are only ever subtracted.
	far bool
}

const (
	// nearSquare is the largest squared length at which ‖u‖² − 2u·u′ + ‖u′‖² is still right to 1e-12.
	nearSquare = 2000
	// outOfSight is a squared distance at which every kernel is zero. Larger ones are cut to it, lest they overflow.
	outOfSight = 1e100
)

func (p points) dimension() int      { return p.Cols - 1 }
func (p points) coordinates() matrix { return p.Block(0, p.Rows, 0, p.dimension()) }

func (p points) band(top, bottom int) points {
	return points{p.Band(top, bottom), p.squares[top:bottom], p.far}
}

func (p points) pick(rows []int) points {
	picked := points{linalg.New[float64](len(rows), p.Cols), make([]float64, len(rows)), p.far}
	for to, from := range rows {
		copy(picked.Row(to), p.Row(from))
		picked.squares[to] = p.squares[from]
	}
	return picked
}

// newPoints maps each coordinate to (x − centre)·factor.
func newPoints(x matrix, centre, factors []float64) points {
	p := points{matrix: linalg.New[float64](x.Rows, x.Cols+1), squares: make([]float64, x.Rows)}
	for i := range x.Rows {
		row := p.Row(i)
		for m, value := range x.Row(i) {
			row[m] = (value - centre[m]) * factors[m]
			p.squares[i] += row[m] * row[m]
		}
		row[x.Cols] = 1
	}
	p.far = slices.ContainsFunc(p.squares, func(square float64) bool { return square > nearSquare })
	return p
}

// asPoints takes coordinates that are already scaled.
func asPoints(u matrix) points {
	return newPoints(u, make([]float64, u.Cols), slices.Repeat([]float64{1}, u.Cols))
}

// centreOf returns the mean of each column whose rows all lie near it, and zero for any other.
// Subtracting a mean that one huge cell has dragged away would wipe out the other cells.
func centreOf(x matrix, factors []float64) []float64 {
	centre := make([]float64, x.Cols)
	for i := range x.Rows {
		floats.AddScaled(centre, 1/float64(x.Rows), x.Row(i))
	}
	wide := make([]bool, x.Cols)
	for i := range x.Rows {
		for m, value := range x.Row(i) {
			u := (value - centre[m]) * factors[m]
			wide[m] = wide[m] || !(u*u <= nearSquare)
		}
	}
	for m := range centre {
		if wide[m] {
			centre[m] = 0
		}
	}
	return centre
}

// subtract writes u − u′ for each point u′ to a row of differences, and its squared length to squares.
func (p points) subtract(u []float64, differences matrix, squares []float64) {
	for j := range squares {
		r, other, square := differences.Row(j), p.Row(j), 0.0
		for m := range r {
			r[m] = u[m] - other[m]
			square += r[m] * r[m]
		}
		squares[j] = min(square, outOfSight)
	}
}

// distances writes the squared distance of each pair. For points that are not far, it is one matrix product.
func distances(par linalg.Parallel, a, b points, out matrix) {
	if !a.far && !b.far {
		shortcut.Take(shortcut.ExpandedDistances)
	}
	par.Bands(a.Rows, 192, func(top, bottom int) {
		if a.far || b.far {
			var memory scratch
			defer memory.Release()
			differences := memory.Matrix(b.Rows, b.dimension())
			for i := top; i < bottom; i++ {
				b.subtract(a.Row(i), differences, out.Row(i))
			}
			return
		}
		for i := top; i < bottom; i++ {
			linalg.Shift(out.Row(i), b.squares, a.squares[i])
		}
		linalg.Gemm(nil, -2, a.coordinates().Band(top, bottom), b.coordinates().T(), 1, out.Band(top, bottom))
	})
}
