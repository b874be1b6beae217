package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// Gram writes the lower triangle of the covariance of a design's observations, and some entries above it.
func (f Family) Gram(par linalg.Parallel, d Design, out matrix) {
	f.eachPoint(par, d, d, func(p *pairs, u []float64, top, bottom int) {
		p.measure(u, bottom)
		p.covariances(d.Observed[top:bottom], out.Block(top, bottom, 0, bottom))
	})
}

// Cross writes the covariance of one design's observations with another's.
func (f Family) Cross(par linalg.Parallel, rows, cols Design, out matrix) {
	f.eachPoint(par, rows, cols, func(p *pairs, u []float64, top, bottom int) {
		p.measure(u, out.Cols)
		p.covariances(rows.Observed[top:bottom], out.Band(top, bottom))
	})
}

// Variances returns the diagonal of the Gram matrix.
func (f Family) Variances(d Design) []float64 {
	variances, ofSlope := make([]float64, len(d.Observed)), f.slopeVariance()
	for q, o := range d.Observed {
		variances[q] = 1
		if o.Entry > 0 {
			variances[q] = ofSlope
		}
	}
	return variances
}

// Sensitivity returns the derivative of ½·Σ w∘G in each coordinate of each point, for the Gram matrix G and a
// symmetric w. Each point's observations must follow each other.
func (f Family) Sensitivity(par linalg.Parallel, d Design, w matrix) matrix {
	out := linalg.New[float64](d.Points.Rows, d.Points.Cols)
	f.eachPoint(par, d, d, func(p *pairs, u []float64, top, bottom int) {
		p.measure(u, w.Cols)
		p.differentiate(d.Observed[top:bottom], w.Band(top, bottom), out.Row(d.Observed[top].Point))
	})
	return out
}

// pairs holds one point u against each observation of a design. Its vectors have a place for each observation,
// so that a row of the Gram matrix takes a few operations on whole vectors.
type pairs struct {
	Family
	observed    []Observation
	coordinates matrix // of the observations' points, with a row for each dimension
	isSlope     matrix // 1 where the observation is the derivative in the row's dimension, and else 0

	toward     matrix // u′ − u, which is −r
	squares    []float64
	k          profile
	along      []float64 // for a derivative, r in its dimension; for a value, 1
	own, slope []float64 // for a derivative, k₁ and k₂; for a value, k₀ and k₁
	work       []float64
	sums       matrix // the three of differentiate
}

// pointsPerTask is enough points to repay a task's memory, and the handing of it to another thread.
const pointsPerTask = 32

// eachPoint visits the points of rows, each with its coordinates and the range of its observations.
func (f Family) eachPoint(par linalg.Parallel, rows, cols Design, visit func(p *pairs, u []float64, top, bottom int)) {
	var memory scratch
	defer memory.Release()
	d, n := cols.Points.Cols, len(cols.Observed)
	coordinates, isSlope := memory.Matrix(d, n), linalg.Shape(memory.Zeros(d*n), d, n)
	for q, o := range cols.Observed {
		for m, x := range cols.Points.Row(o.Point) {
			coordinates.Data[m*n+q] = x
		}
		if o.Entry > 0 {
			isSlope.Row(o.Entry - 1)[q] = 1
		}
	}
	runs := rows.runs()
	par.Chunks(len(runs)-1, pointsPerTask, func(from, to int) {
		var memory scratch
		defer memory.Release()
		p := &pairs{
			Family: f, observed: cols.Observed, coordinates: coordinates, isSlope: isSlope,
			toward: memory.Matrix(d, n), squares: memory.Vector(n), k: f.newProfile(1, n, memory.Matrix),
			along: memory.Vector(n), own: memory.Vector(n), slope: memory.Vector(n), work: memory.Vector(n),
			sums: memory.Matrix(3, n),
		}
		for run := from; run < to; run++ {
			top, bottom := runs[run], runs[run+1]
			visit(p, rows.Points.Row(rows.Observed[top].Point), top, bottom)
		}
	})
}

// measure sets the vectors for the point u, as far as the first n observations.
func (p *pairs) measure(u []float64, n int) {
	squares, work := p.squares[:n], p.work[:n]
	clear(squares)
	for m, x := range u {
		toward := p.toward.Row(m)[:n]
		linalg.Shift(toward, p.coordinates.Row(m), -x)
		linalg.Mul(work, toward, toward)
		linalg.Add(squares, squares, work)
	}
	k0, k1, k2 := p.k[0].Data[:n], p.k[1].Data[:n], p.k[2].Data[:n]
	copy(k0, squares)
	if !(linalg.Dot(squares, squares) < outOfSight) { // One product spares nearly every point this loop.
		for q, square := range squares {
			k0[q] = min(square, outOfSight)
		}
	}
	p.fill(p.k.block(0, 1, 0, n))
	along, own, slope := p.along[:n], p.own[:n], p.slope[:n]
	for q, o := range p.observed[:n] {
		if o.Entry == 0 {
			along[q], own[q], slope[q] = 1, k0[q], k1[q]
		} else {
			along[q], own[q], slope[q] = -p.toward.Data[(o.Entry-1)*p.toward.Stride+q], k1[q], k2[q]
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
		linalg.Mul(row, p.slope, p.toward.Row(m))
		linalg.Mul(row, row, p.along)
		linalg.MulAdd(row, p.isSlope.Row(m), p.own, 0)
	}
}

// differentiate adds to out the derivative in u of Σ w∘(the rows that covariances writes).
func (p *pairs) differentiate(here []Observation, w matrix, out []float64) {
	clear(p.sums.Data)
	// Over the point's own derivatives m, projected sums −w·r_m, and matched picks the w whose column is in m too.
	onValue, projected, matched := p.sums.Row(0), p.sums.Row(1), p.sums.Row(2)
	linalg.Mul(p.work, p.slope, p.along)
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
	radial, k1, k2 := p.work, p.k[1].Data, p.k[2].Data
	for q, o := range p.observed {
		shared := k1[q]*onValue[q] + k2[q]*projected[q]
		if o.Entry == 0 {
			radial[q] = shared
			continue
		}
		out[o.Entry-1] += shared
		radial[q] = k2[q] * (matched[q] + p.along[q]*(onValue[q]+p.thirdRatio(p.squares[q])*projected[q]))
	}
	for m := range out {
		out[m] += linalg.Dot(radial, p.toward.Row(m))
	}
}
