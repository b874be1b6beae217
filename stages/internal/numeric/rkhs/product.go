package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// An operator multiplies by the Gram matrix between two sets of points without forming it: in O(n²d), not O(n²d²).
type operator struct {
	Family
	par        linalg.Parallel
	rows, cols points
	stored     profile // or empty, to compute each tile when it is needed
}

// storeLimit is the most bytes that an operator's stored profile may take. It keeps a whole fit under a gigabyte.
const storeLimit = 400 << 20

func (f Family) storedBytes(rows, cols int) int64 {
	return linalg.Bytes[float64](f.matrices() * rows * cols)
}

// compute fills a block of the profile, whose first entry is that of the row top and the column left.
func (o operator) compute(top, left int, p profile) {
	rows := o.rows.band(top, top+p[0].Rows)
	cols := o.cols.band(left, left+p[0].Cols)
	distances(nil, rows, cols, p[0])
	o.fill(p)
}

// store computes the whole profile once, for an operator that will be applied many times.
func (o *operator) store() {
	o.stored = o.newProfile(o.rows.Rows, o.cols.Rows, linalg.New[float64])
	o.par.Bands(o.rows.Rows, 2*tileRows, func(top, bottom int) {
		o.compute(top, 0, o.stored.block(top, bottom, 0, o.cols.Rows))
	})
}

// transposed is the operator from the rows to the columns.
func (o operator) transposed() operator {
	o.rows, o.cols = o.cols, o.rows
	if !o.stored.isEmpty() {
		o.store()
	}
	return o
}

// Evaluate returns the value and the gradient, at each row of at, of Σ coefficients·kernel over the centres.
// The coefficients have a row for each centre: one for its value and, optionally, one for each derivative.
func (f Family) Evaluate(par linalg.Parallel, centres, coefficients, at matrix) matrix {
	out := linalg.New[float64](at.Rows, at.Cols+1)
	o := operator{Family: f, par: par, rows: asPoints(at), cols: asPoints(centres)}
	o.apply(coefficients, out)
	return out
}

// apply sets out to the function with the given coefficients. Each has a row for each point,
// and either one column, for values alone, or one more for each derivative.
//
// With p = r·b for the coefficients (a, b), the value is Σ k₀a + k₁p and the gradient is Σ k₁b − (k₁a + k₂p)·r.
func (o operator) apply(coefficients, out matrix) {
	isFar := o.rows.far || o.cols.far
	hasDerivatives := coefficients.Cols > 1 || out.Cols > 1
	if isFar && hasDerivatives {
		o.par.Chunks(out.Rows, tileRows, func(top, bottom int) {
			o.applyPlainly(top, coefficients, out.Band(top, bottom))
		})
		return
	}
	var memory scratch
	defer memory.Release()
	tiled := o.tiled(&memory, coefficients, out.Cols > 1)
	o.par.Bands(o.rows.Rows, tileRows, func(top, bottom int) { tiled.applyBand(top, out.Band(top, bottom)) })
}

// applyPlainly is apply's formula as it stands, with each r formed by subtraction, for the rows from top on.
func (o operator) applyPlainly(top int, coefficients, out matrix) {
	var memory scratch
	defer memory.Release()
	differences := memory.Matrix(o.cols.Rows, o.cols.dimension())
	k := o.newProfile(1, o.cols.Rows, memory.Matrix)
	for i := range out.Rows {
		o.cols.subtract(o.rows.Row(top+i), differences, k[0].Data)
		o.fill(k)
		clear(out.Row(i))
		value, gradient := &out.Row(i)[0], out.Row(i)[1:]
		for j, k0 := range k[0].Data {
			if k0 == 0 {
				continue
			}
			k1, k2 := k[1].Data[j], k[2].Data[j]
			r := differences.Row(j)
			a, b := coefficients.Row(j)[0], coefficients.Row(j)[1:]
			p := 0.0
			for m := range b {
				p += r[m] * b[m]
			}
			*value += k0*a + k1*p
			for m := range gradient {
				gradient[m] -= (k1*a + k2*p) * r[m]
			}
			for m := range min(len(b), len(gradient)) {
				gradient[m] += k1 * b[m]
			}
		}
	}
}
