package linalg

const (
	// inverseStrip is how many columns of a triangular matrix are worked on together. The zeros beside
	// the diagonal are multiplied too, so a wider strip wastes more, and a narrower one takes more calls.
	inverseStrip = 64
	// substitutionRows is how many rows are solved one by one between two products: the tallest tile of any kernel.
	substitutionRows = 8
)

// SolveRows solves l·x = r for each row r of b, in place, for lower-triangular l.
func SolveRows[T Float](par Parallel, l, b Matrix[T]) { trsm(par, l, b) }

// InvertLower sets all of x to l⁻¹ for lower-triangular l, by forward substitution, in n³/3 operations.
func InvertLower[T Float](par Parallel, l, x Matrix[T]) {
	n := l.Rows
	par.Chunks(n, inverseStrip, func(left, right int) {
		var memory Scratch[T]
		defer memory.Release()
		strip := Shape(memory.Zeros(n*(right-left)), n, right-left)
		for j := left; j < right; j++ {
			strip.Row(j)[j-left] = 1
		}
		for top := left; top < n; top += substitutionRows {
			bottom := min(n, top+substitutionRows)
			if top > left {
				Gemm(nil, -1, l.Block(top, bottom, left, top), strip.Band(left, top), 1, strip.Band(top, bottom))
			}
			for i := top; i < bottom; i++ {
				substitute(strip.Data[top*strip.Cols:(i+1)*strip.Cols], l.Row(i)[top:i+1])
			}
		}
		x.Block(0, n, left, right).CopyFrom(strip)
	})
}

// LowerSquare sets all of c to xᵀ·x for lower-triangular x, in n³/3 operations. For x = l⁻¹ that is (l·lᵀ)⁻¹.
func LowerSquare[T Float](par Parallel, x, c Matrix[T]) {
	n := x.Rows
	par.Chunks(n, inverseStrip/2, func(left, right int) {
		Gemm(nil, 1, x.Block(left, n, 0, right).T(), x.Block(left, n, left, right), 0, c.Block(0, right, left, right))
		c.Block(left, right, 0, left).CopyFrom(c.Block(0, left, left, right).T())
	})
}
