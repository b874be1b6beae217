package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A tile's numbers stay in the second-level cache between the products that use them.
const (
	tileRows = 48
	tileCols = 256
)

// A tiledProduct is apply's formula with r = u − u′ multiplied out, which turns each sum into a matrix product:
//
//	p = (u, 1)·(b, −b·u′)    w = k₁a + k₂p    gradient = Σ k₁b + Σ w·u′ − u·Σ w
type tiledProduct struct {
	operator
	a      []float64 // the values' coefficients
	panels []panel
	// These say whether the coefficients and the result have derivatives.
	slopesIn, slopesOut bool
}

// A panel is the columns from left to right, packed for the three products. Each has a row or a column for each u′.
type panel struct {
	left, right int
	projectors  linalg.Panels[float64] // (b, −b·u′)
	slopes      linalg.Panels[float64] // b
	centres     linalg.Panels[float64] // (u′, 1)
}

// tiled packs the coefficients.
func (o operator) tiled(memory *scratch, coefficients matrix, slopesOut bool) *tiledProduct {
	d, n := o.cols.dimension(), o.cols.Rows
	t := &tiledProduct{operator: o, a: memory.Vector(n), slopesIn: coefficients.Cols > 1, slopesOut: slopesOut}
	projectors := memory.Matrix(n, d+1)
	for j := range n {
		t.a[j] = coefficients.Row(j)[0]
		if t.slopesIn {
			b := coefficients.Row(j)[1:]
			copy(projectors.Row(j), b)
			projectors.Row(j)[d] = -linalg.Dot(b, o.cols.Row(j))
		}
	}
	for left := 0; left < n; left += tileCols {
		right := min(n, left+tileCols)
		p := panel{left: left, right: right}
		if t.slopesIn {
			p.projectors = linalg.Pack(memory, projectors.Band(left, right).T())
			p.slopes = linalg.Pack(memory, projectors.Block(left, right, 0, d)).Padded()
		}
		if t.slopesOut {
			p.centres = linalg.Pack(memory, o.cols.Band(left, right)).Padded()
		}
		t.panels = append(t.panels, p)
	}
	return t
}

// applyBand sets out to the result for the rows from top on.
func (t *tiledProduct) applyBand(top int, out matrix) {
	var memory, tile scratch
	defer memory.Release()
	d, bottom := t.cols.dimension(), top+out.Rows
	values := memory.Zeros(out.Rows)
	direct := zeros(&memory, out.Rows, linalg.Padded[float64](d))     // Σ k₁b
	weighted := zeros(&memory, out.Rows, linalg.Padded[float64](d+1)) // Σ w·(u′, 1)
	for _, p := range t.panels {
		k := t.profileOf(&tile, top, bottom, p)
		w := tile.Matrix(out.Rows, p.right-p.left) // It holds p until Couple turns that into w.
		if t.slopesIn {
			linalg.Product(1, t.rows.Band(top, bottom).Windows(), p.projectors, 0, w)
		} else {
			clear(w.Data)
		}
		for i := range values {
			values[i] += linalg.Couple(w.Row(i), k[0].Row(i), k[1].Row(i), k[2].Row(i), t.a[p.left:])
		}
		if t.slopesOut {
			linalg.Product(1, w.Windows(), p.centres, 1, weighted)
		}
		if t.slopesOut && t.slopesIn {
			linalg.Product(1, k[1].Windows(), p.slopes, 1, direct)
		}
		tile.Release()
	}
	for i, value := range values {
		row, u := out.Row(i), t.rows.Row(top+i)
		row[0] = value
		for m := range row[1:] {
			row[1+m] = direct.Row(i)[m] + weighted.Row(i)[m] - u[m]*weighted.Row(i)[d]
		}
	}
}

// profileOf returns a tile's profile, which it computes unless the whole is stored.
func (t *tiledProduct) profileOf(memory *scratch, top, bottom int, p panel) profile {
	if !t.stored.isEmpty() {
		return t.stored.block(top, bottom, p.left, p.right)
	}
	k := t.newProfile(bottom-top, p.right-p.left, memory.Matrix)
	t.compute(top, p.left, k)
	return k
}
