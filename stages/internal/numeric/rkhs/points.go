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
	squares []float64 // each point's squared norm
	// far says that some point lies so many lengths from the origin that products of coordinates would lose
	// the digits of their differences. Such points are only ever subtracted.
	far bool
}

const (
	// nearSquare is the largest squared norm at which ‖u‖² − 2u·u′ + ‖u′‖² is still right to 1e-12.
	nearSquare = 2000
	// outOfSight is a squared distance at which every kernel is zero. Larger ones are cut to it, lest they overflow.
	outOfSight = 1e100
	// distanceRows is enough rows for a thread to fill the product's tiles.
	distanceRows = 192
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
func asPoints(u matrix) points { return stretched(u, slices.Repeat([]float64{1}, u.Cols)) }

// stretched returns the points with each coordinate multiplied by a factor.
func stretched(x matrix, factors []float64) points {
	return newPoints(x, make([]float64, x.Cols), factors)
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

// subtract writes u − u′ for each point u′ to a row of differences, and its squared norm to squares.
func (p points) subtract(u []float64, differences matrix, squares []float64) {
	for j := range squares {
		r, other := differences.Row(j), p.Row(j)
		square := 0.0
		for m := range r {
			r[m] = u[m] - other[m]
			square += r[m] * r[m]
		}
		squares[j] = min(square, outOfSight)
	}
}

// distances writes the squared distance of each pair. Unless some point is far, that is one matrix product.
func distances(par linalg.Parallel, a, b points, out matrix) {
	measure := subtractedDistances
	if !a.far && !b.far {
		shortcut.Take(shortcut.ExpandedDistances)
		measure = expandedDistances
	}
	par.Bands(a.Rows, distanceRows, func(top, bottom int) { measure(a.band(top, bottom), b, out.Band(top, bottom)) })
}

func subtractedDistances(a, b points, out matrix) {
	var memory scratch
	defer memory.Release()
	differences := memory.Matrix(b.Rows, b.dimension())
	for i := range a.Rows {
		b.subtract(a.Row(i), differences, out.Row(i))
	}
}

// expandedDistances computes ‖u‖² − 2u·u′ + ‖u′‖².
func expandedDistances(a, b points, out matrix) {
	for i := range a.Rows {
		linalg.Shift(out.Row(i), b.squares, a.squares[i])
	}
	linalg.Gemm(nil, -2, a.coordinates(), b.coordinates().T(), 1, out)
}
