package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// An operator multiplies by the Gram matrix between two sets of points without forming it: in O(n²d), not O(n²d²).
type operator struct {
	Family
	par        linalg.Parallel
	rows, cols points
	stored     profile // or empty, to compute each tile when it is needed
}

// A tile's numbers stay in the second-level cache between the products that use them.
const (
	tileRows = 48
	tileCols = 256
	// storeLimit is the most memory that an operator's stored profile may take.
	storeLimit = 400 << 20
)

func (f Family) storedBytes(rows, cols int) int64 {
	return linalg.Bytes[float64](f.matrices() * rows * cols)
}

func (o operator) compute(top, bottom int, p profile, left int) {
	distances(nil, o.rows.band(top, bottom), o.cols.band(left, left+p[0].Cols), p[0])
	o.fill(p)
}

// store computes the whole profile once, for an operator that will be applied many times.
func (o *operator) store() {
	o.stored = o.newProfile(o.rows.Rows, o.cols.Rows, linalg.New[float64])
	o.par.Bands(o.rows.Rows, tileRows*2, func(top, bottom int) {
		o.compute(top, bottom, o.stored.block(top, bottom, 0, o.cols.Rows), 0)
	})
}

// transposed is the operator from the rows to the columns.
func (o operator) transposed() operator {
	o.rows, o.cols = o.cols, o.rows
	if o.stored[0].Rows > 0 {
		o.stored = profile{}
		o.store()
	}
	return o
}

// Evaluate returns the value and the gradient, at each row of at, of Σ coefficients·kernel over the centres.
// The coefficients have a row for each centre: one for its value and, optionally, one for each derivative.
func (f Family) Evaluate(par linalg.Parallel, centres, coefficients, at matrix) matrix {
	out := linalg.New[float64](at.Rows, at.Cols+1)
	operator{Family: f, par: par, rows: asPoints(at), cols: asPoints(centres)}.apply(coefficients, out)
	return out
}

// A panel is one block of columns, packed for the three products.
type panel struct {
	left, right            int
	along, slopes, spatial linalg.Panels[float64]
}

// apply sets out to the function with the given coefficients. Each has a row for each point,
// and either one column, for values alone, or one more for each derivative.
//
// With p = r·b for the coefficients (a, b), the value is Σ k₀a + k₁p and the gradient is Σ k₁b − (k₁a + k₂p)·r.
func (o operator) apply(coefficients, out matrix) {
	if (o.rows.far || o.cols.far) && (coefficients.Cols > 1 || out.Cols > 1) {
		o.par.Chunks(out.Rows, tileRows, func(top, bottom int) { o.applyPlainly(top, coefficients, out.Band(top, bottom)) })
		return
	}
	var memory scratch
	defer memory.Release()
	d, n := o.cols.dimension(), o.cols.Rows
	a, along := memory.Vector(n), memory.Matrix(n, d+1) // along·(u, 1) is p
	for j := range n {
		row := coefficients.Row(j)
		a[j] = row[0]
		if len(row) > 1 {
			copy(along.Row(j), row[1:])
			along.Row(j)[d] = -linalg.Dot(row[1:], o.cols.Row(j))
		}
	}
	var panels []panel
	for left := 0; left < n; left += tileCols {
		p := panel{left: left, right: min(n, left+tileCols)}
		if coefficients.Cols > 1 {
			p.along = linalg.Pack(&memory, along.Band(left, p.right).T())
			p.slopes = linalg.Pack(&memory, along.Block(left, p.right, 0, d)).Padded()
		}
		if out.Cols > 1 {
			p.spatial = linalg.Pack(&memory, o.cols.Band(left, p.right)).Padded()
		}
		panels = append(panels, p)
	}
	o.par.Bands(o.rows.Rows, tileRows, func(top, bottom int) {
		o.applyBand(top, a, coefficients.Cols > 1, panels, out.Band(top, bottom))
	})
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
			k1, k2, r := k[1].Data[j], k[2].Data[j], differences.Row(j)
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

func (o operator) applyBand(top int, a []float64, slopesIn bool, panels []panel, out matrix) {
	var memory, tile scratch
	defer memory.Release()
	d, bottom, slopesOut := o.cols.dimension(), top+out.Rows, out.Cols > 1
	zeros := func(cols int) matrix { return linalg.Shape(memory.Zeros(out.Rows*cols), out.Rows, cols) }
	values := memory.Zeros(out.Rows)
	direct := zeros(linalg.Padded[float64](d))
	weighted := zeros(linalg.Padded[float64](d + 1))
	for _, p := range panels {
		var k profile
		if o.stored[0].Rows > 0 {
			k = o.stored.block(top, bottom, p.left, p.right)
		} else {
			k = o.newProfile(out.Rows, p.right-p.left, tile.Matrix)
			o.compute(top, bottom, k, p.left)
		}
		w := tile.Matrix(out.Rows, p.right-p.left)
		if slopesIn {
			linalg.Product(1, o.rows.Band(top, bottom).Windows(), p.along, 0, w)
		} else {
			clear(w.Data)
		}
		for i := range values {
			values[i] += linalg.Couple(w.Row(i), k[0].Row(i), k[1].Row(i), k[2].Row(i), a[p.left:])
		}
		if slopesOut {
			linalg.Product(1, w.Windows(), p.spatial, 1, weighted)
		}
		if slopesOut && slopesIn {
			linalg.Product(1, k[1].Windows(), p.slopes, 1, direct)
		}
		tile.Release()
	}
	for i, value := range values {
		row, u := out.Row(i), o.rows.Row(top+i)
		row[0] = value
		for m := range row[1:] {
			row[1+m] = direct.Row(i)[m] + weighted.Row(i)[m] - u[m]*weighted.Row(i)[d]
		}
	}
}
