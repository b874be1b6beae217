package linalg

// sparseSpan is how many columns make a block, so that the rows of the dense
// operand that a block meets mostly stay in the first-level cache.
const sparseSpan = 64

// Sparse is a matrix that stores only what is not zero.
type Sparse[T Float] struct {
	rows, cols int
	starts     []int // of each row of each block of columns, block by block
	columns    []int32
	values     []T
}

// NewSparse compresses m.
func NewSparse[T Float](m Matrix[T]) *Sparse[T] {
	count := NonZeros(m)
	s := &Sparse[T]{m.Rows, m.Cols, []int{0}, make([]int32, count+1), make([]T, count+1)}
	at := 0
	for left := 0; left < m.Cols; left += sparseSpan {
		for i := range m.Rows {
			for j, x := range m.Row(i)[left:min(m.Cols, left+sparseSpan)] {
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
	t := &Sparse[T]{s.cols, s.rows, make([]int, ceilDiv(s.rows, sparseSpan)*s.cols+2), make([]int32, len(s.columns)), make([]T, len(s.values))}
	each := func(visit func(row, run, at int)) {
		for run := range len(s.starts) - 1 {
			row := run % s.rows
			for at := s.starts[run]; at < s.starts[run+1]; at++ {
				visit(row, row/sparseSpan*s.cols+int(s.columns[at]), at)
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

// Mul sets c to the product with b of c.Rows rows of s, from row top. The width of b and c is
// Padded(used), and b is zero beyond its used columns.
func (s *Sparse[T]) Mul(top, used int, b, c Matrix[T]) {
	if b.Rows != s.cols || b.Cols != c.Cols || c.Cols != Padded[T](used) || c.Rows == 0 || top+c.Rows > s.rows {
		panic("linalg: mismatched sparse product")
	}
	for i := range c.Rows {
		clear(c.Row(i))
	}
	group := 32 / sizeOf[T]()
	c = c.Block(0, c.Rows, 0, ceilDiv(used, group)*group)
	width := evenChunk(c.Cols, sparseGroups*group, group)
	for left := 0; left < c.Cols; left += width {
		for run := top; run < len(s.starts)-1; run += s.rows {
			sparse(s.starts[run:run+c.Rows+1], s.columns, s.values, b.Block(0, b.Rows, left, b.Cols), c.Block(0, c.Rows, left, min(c.Cols, left+width)))
		}
	}
}
