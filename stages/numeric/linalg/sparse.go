package linalg

// Sparse is a matrix that stores only what is not zero.
type Sparse[T Float] struct {
	rows, cols int
	span       int   // columns in a block
	starts     []int // of each row of each block of columns, block by block
	columns    []int32
	values     []T
}

// NewSparse compresses m for products that have so many columns. The rows of the dense
// operand that one block of m's columns meets should stay in the first-level cache.
func NewSparse[T Float](m Matrix[T], width int) *Sparse[T] {
	count, span := NonZeros(m), max(64, 26<<10/(Padded[T](width)*sizeOf[T]()))
	s := &Sparse[T]{m.Rows, m.Cols, span, []int{0}, make([]int32, count+1), make([]T, count+1)}
	at := 0
	for left := 0; left < m.Cols; left += span {
		for i := range m.Rows {
			for j, x := range m.Row(i)[left:min(m.Cols, left+span)] {
				s.columns[at], s.values[at] = int32(left+j), x
				at += oneUnlessZero(x)
			}
			s.starts = append(s.starts, at)
		}
	}
	return s
}

// NonZeros counts the entries of m that are not zero.
func NonZeros[T Float](m Matrix[T]) (count int) {
	for i := range m.Rows {
		for _, x := range m.Row(i) {
			count += oneUnlessZero(x)
		}
	}
	return count
}

// oneUnlessZero compiles to code without a branch, which the data would make unpredictable.
func oneUnlessZero[T Float](x T) (one int) {
	if x != 0 {
		one = 1
	}
	return one
}

// Transpose returns a transposed copy.
func (s *Sparse[T]) Transpose() *Sparse[T] {
	t := &Sparse[T]{s.cols, s.rows, s.span, make([]int, ceilDiv(s.rows, s.span)*s.cols+2), make([]int32, len(s.columns)), make([]T, len(s.values))}
	each := func(visit func(row, run, at int)) {
		for run := range len(s.starts) - 1 {
			row := run % s.rows
			for at := s.starts[run]; at < s.starts[run+1]; at++ {
				visit(row, row/s.span*s.cols+int(s.columns[at]), at)
			}
		}
	}
	// A counting sort, in which starts[run+1] moves from the run's start to its end.
	each(func(_, run, _ int) { t.starts[run+2]++ })
	for run := 1; run < len(t.starts); run++ {
		t.starts[run] += t.starts[run-1]
	}
	each(func(row, run, at int) {
		to := t.starts[run+1]
		t.columns[to], t.values[to] = int32(row), s.values[at]
		t.starts[run+1]++
	})
	t.starts = t.starts[:len(t.starts)-1]
	return t
}

// Mul sets c to the product with b of c.Rows rows of s, from row top. The width of b and c must be Padded.
func (s *Sparse[T]) Mul(top int, b, c Matrix[T]) {
	if b.Rows != s.cols || b.Cols != c.Cols || c.Cols != Padded[T](c.Cols) || c.Rows == 0 || top+c.Rows > s.rows {
		panic("linalg: mismatched sparse product")
	}
	for i := range c.Rows {
		clear(c.Row(i))
	}
	group := 32 / sizeOf[T]()
	width := evenChunk(c.Cols, sparseGroups*group, group)
	for left := 0; left < c.Cols; left += width {
		for run := top; run < len(s.starts)-1; run += s.rows {
			sparse(s.starts[run:run+c.Rows+1], s.columns, s.values, b.Block(0, b.Rows, left, b.Cols), c.Block(0, c.Rows, left, min(c.Cols, left+width)))
		}
	}
}
