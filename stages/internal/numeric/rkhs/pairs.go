package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// pairs holds one point u against each observation of a design. Its vectors have a place for each observation,
// so that a row of the Gram matrix takes a few operations on whole vectors.
type pairs struct {
	Family
	observed    []Observation
	coordinates matrix // of the observations' points, with a row for each dimension
	isSlope     matrix // 1 where the observation is the derivative in the row's dimension, and else 0

	// measure sets these.
	toward  matrix    // u′ − u, which is −r, with a row for each dimension
	squares []float64 // ‖r‖²
	k       profile
	// An observation's covariance with the value at u is own·along. With the derivative in dimension m there, it is
	// next·along·toward[m], plus own if the observation is a derivative in m too.
	along []float64 // 1 for a value, and r in its dimension for a derivative
	own   []float64 // k₀ for a value, and k₁ for a derivative
	next  []float64 // k₁ for a value, and k₂ for a derivative

	// These are scratch.
	work []float64
	sums matrix // the three of differentiate
}

// pointsPerTask is enough points to repay a task's memory, and the handing of it to another thread.
const pointsPerTask = 32

// eachPoint visits the points of rows, each with its coordinates and the range of its observations.
func (f Family) eachPoint(par linalg.Parallel, rows, cols Design, visit func(p *pairs, u []float64, top, bottom int)) {
	var memory scratch
	defer memory.Release()
	coordinates, isSlope := cols.byDimension(&memory)
	runs := rows.runs()
	par.Chunks(len(runs)-1, pointsPerTask, func(from, to int) {
		var memory scratch
		defer memory.Release()
		p := &pairs{Family: f, observed: cols.Observed, coordinates: coordinates, isSlope: isSlope}
		p.allocate(&memory)
		for run := from; run < to; run++ {
			top, bottom := runs[run], runs[run+1]
			u := rows.Points.Row(rows.Observed[top].Point)
			visit(p, u, top, bottom)
		}
	})
}

// byDimension lays a design out as pairs holds it.
func (d Design) byDimension(memory *scratch) (coordinates, isSlope matrix) {
	dimensions, n := d.Points.Cols, len(d.Observed)
	coordinates = memory.Matrix(dimensions, n)
	isSlope = zeros(memory, dimensions, n)
	for q, o := range d.Observed {
		for m, x := range d.Points.Row(o.Point) {
			coordinates.Data[m*n+q] = x
		}
		if o.Entry > 0 {
			isSlope.Row(o.Entry - 1)[q] = 1
		}
	}
	return coordinates, isSlope
}

func (p *pairs) allocate(memory *scratch) {
	n := len(p.observed)
	p.toward = memory.Matrix(p.coordinates.Rows, n)
	p.squares = memory.Vector(n)
	p.k = p.newProfile(1, n, memory.Matrix)
	p.along = memory.Vector(n)
	p.own = memory.Vector(n)
	p.next = memory.Vector(n)
	p.work = memory.Vector(n)
	p.sums = memory.Matrix(3, n)
}

// measure sets the vectors for the point u, as far as the first n observations.
func (p *pairs) measure(u []float64, n int) {
	squares := p.squares[:n]
	clear(squares)
	for m, x := range u {
		linalg.ShiftAndSquare(p.toward.Row(m)[:n], squares, p.coordinates.Row(m), -x)
	}
	k0, k1, k2 := p.k[0].Data[:n], p.k[1].Data[:n], p.k[2].Data[:n]
	copy(k0, squares)
	if !(linalg.Dot(squares, squares) < outOfSight) { // One product spares nearly every point this loop.
		for q, square := range squares {
			k0[q] = min(square, outOfSight)
		}
	}
	p.fill(p.k.block(0, 1, 0, n))
	along, own, next := p.along[:n], p.own[:n], p.next[:n]
	for q, o := range p.observed[:n] {
		if o.Entry == 0 {
			along[q] = 1
			own[q], next[q] = k0[q], k1[q]
		} else {
			along[q] = -p.toward.Data[(o.Entry-1)*p.toward.Stride+q]
			own[q], next[q] = k1[q], k2[q]
		}
	}
}

// covariances writes a row of the Gram matrix for each of the point's own observations.
func (p *pairs) covariances(here []Observation, out matrix) {
	for i, o := range here {
		row, m := out.Row(i), o.Entry-1
		if o.Entry == 0 {
			linalg.Mul(row, p.own, p.along)
			continue
		}
		linalg.Mul(row, p.next, p.toward.Row(m))
		linalg.Mul(row, row, p.along)
		linalg.MulAdd(row, p.isSlope.Row(m), p.own, 0)
	}
}

// differentiate adds to out the derivative in u of Σ w∘(the rows that covariances writes).
func (p *pairs) differentiate(here []Observation, w matrix, out []float64) {
	clear(p.sums.Data)
	onValue := p.sums.Row(0)   // w's row for the point's value
	projected := p.sums.Row(1) // Σ −w·r_m, over the point's derivatives m
	matched := p.sums.Row(2)   // the w of the point's derivative in the column's own dimension
	linalg.Mul(p.work, p.next, p.along)
	for i, o := range here {
		row, m := w.Row(i), o.Entry-1
		if o.Entry == 0 {
			onValue = row
			continue
		}
		linalg.MulAdd(projected, row, p.toward.Row(m), 0)
		linalg.MulAdd(matched, row, p.isSlope.Row(m), 0)
		out[m] -= linalg.Dot(row, p.work)
	}
	// What is left acts along −r, through the distance, or in the dimension of the column's own derivative.
	radial := p.work
	k1, k2 := p.k[1].Data, p.k[2].Data
	for q, o := range p.observed {
		common := k1[q]*onValue[q] + k2[q]*projected[q]
		if o.Entry == 0 {
			radial[q] = common
			continue
		}
		out[o.Entry-1] += common
		throughThird := p.thirdRatio(p.squares[q]) * projected[q]
		radial[q] = k2[q] * (matched[q] + p.along[q]*(onValue[q]+throughThird))
	}
	for m := range out {
		out[m] += linalg.Dot(radial, p.toward.Row(m))
	}
}
