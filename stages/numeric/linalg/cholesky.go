package linalg

import "math"

// leaf is the size below which the recursive routines stop dividing.
const leaf = 16

func half(n int) int { return ceilDiv(n/2, leaf) * leaf }

// Syrk sets the lower triangle of c to alpha·a·aᵀ + beta·c. It also writes
// some entries above the diagonal.
func Syrk[T Float](par Parallel, alpha T, a Matrix[T], beta T, c Matrix[T]) {
	par.Chunks(c.Rows, 2*StripWidth, func(left, right int) {
		Gemm(nil, alpha, a.Band(left, c.Rows), a.Band(left, right).T(), beta, c.Block(left, c.Rows, left, right))
	})
}

// Mirror copies the lower triangle of m onto the upper.
func Mirror[T Float](par Parallel, m Matrix[T]) {
	par.Chunks(m.Rows, leaf, func(top, bottom int) {
		m.Block(top, bottom, bottom, m.Rows).CopyFrom(m.Block(bottom, m.Rows, top, bottom).T())
		for i := top; i < bottom; i++ {
			for j := i + 1; j < bottom; j++ {
				m.Row(i)[j] = m.Row(j)[i]
			}
		}
	})
}

// trsm replaces b by b·l⁻ᵀ, for lower-triangular l: it solves l·x = r for each row r of b.
func trsm[T Float](par Parallel, l, b Matrix[T]) {
	par.Chunks(b.Rows, 192, func(top, bottom int) { solveBand(l, b.Band(top, bottom)) })
}

func solveBand[T Float](l, b Matrix[T]) {
	n := l.Rows
	if n > leaf {
		h := half(n)
		left, right := b.Block(0, b.Rows, 0, h), b.Block(0, b.Rows, h, n)
		solveBand(l.Block(0, h, 0, h), left)
		Gemm(nil, -1, left, l.Block(h, n, 0, h).T(), 1, right)
		solveBand(l.Block(h, n, h, n), right)
		return
	}
	// Transposed, the substitution runs along vectors.
	var scratch Scratch[T]
	defer scratch.Release()
	x := scratch.Matrix(n, b.Rows)
	x.CopyFrom(b.T())
	for i := range n {
		substitute(x.Data[:(i+1)*x.Cols], l.Row(i)[:i+1])
	}
	b.CopyFrom(x.T())
}

// substitute is one step of forward substitution, on as many equal rows as there are factors.
// It takes the others times their factors from the last row, and divides that by its own.
func substitute[T Float](rows, factors []T) {
	last := len(factors) - 1
	width := len(rows) / len(factors)
	row := rows[last*width:]
	j := 0
	for ; j+3 <= last; j += 3 {
		a, b, c := rows[j*width:], rows[(j+1)*width:], rows[(j+2)*width:]
		Mix4(row, row, a, b, c, 1, -factors[j], -factors[j+1], -factors[j+2])
	}
	for ; j < last; j++ {
		Axpy(row, rows[j*width:], -factors[j])
	}
	Scale(row, row, 1/factors[last])
}

// Cholesky replaces the lower triangle of a by l, with l·lᵀ = a, in n³/3
// operations. It reports whether a is positive definite in working precision.
func Cholesky[T Float](par Parallel, a Matrix[T]) bool {
	n := a.Rows
	if n > leaf {
		h := half(n)
		first := a.Block(0, h, 0, h)
		below := a.Block(h, n, 0, h)
		last := a.Block(h, n, h, n)
		if !Cholesky(par, first) {
			return false
		}
		trsm(par, first, below)
		Syrk(par, -1, below, 1, last)
		return Cholesky(par, last)
	}
	for i := range n {
		row := a.Row(i)
		for j := range i {
			above := a.Data[j*a.Stride:]
			row[j] = (row[j] - dot(row[:j], above)) / above[j]
		}
		pivot := row[i] - dot(row[:i], row)
		if pivot <= 0 || math.IsNaN(float64(pivot)) {
			return false
		}
		row[i] = T(math.Sqrt(float64(pivot)))
	}
	return true
}

// CholeskySolve replaces x by (l·lᵀ)⁻¹·x.
func CholeskySolve[T Float](l Matrix[T], x []T) {
	for i := range x {
		x[i] = (x[i] - T(Dot(x[:i], l.Row(i)))) / l.Row(i)[i]
	}
	for i := len(x) - 1; i >= 0; i-- {
		x[i] /= l.Row(i)[i]
		Axpy(x[:i], l.Row(i), -x[i])
	}
}
