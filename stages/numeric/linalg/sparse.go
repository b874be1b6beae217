package linalg

// Sparse is a matrix that stores only what is not zero.
type Sparse[T Float] struct {
	rows, cols int
	span       int   // columns in a block
	starts     []int // of each row of each block of columns, block by block
	columns    []int32
	values     []T
}

// A SparseRow lists the entries of a vector that are not zero.
type SparseRow[T Float] struct {
	columns []int32
	values  []T
}

// Compress drops the zeros of x.
func Compress[T Float](x []T) SparseRow[T] {
	count := NonZeros(x)
	columns, values, at := make([]int32, count+1), make([]T, count+1), 0
	for j, v := range x {
		columns[at], values[at] = int32(j), v
		at += oneUnlessZero(v)
	}
	return SparseRow[T]{columns[:count], values[:count]}
}

// NewSparse stacks rows of length cols, for products of the given width. The rows of the
// dense operand that one block of columns meets should stay in the first-level cache.
func NewSparse[T Float](rows []SparseRow[T], cols, width int) *Sparse[T] {
	count, span := 0, max(64, 26<<10/(Padded[T](width)*sizeOf[T]()))
	for _, row := range rows {
		count += len(row.values)
	}
	s := &Sparse[T]{len(rows), cols, span, make([]int, 1, ceilDiv(cols, span)*len(rows)+1), make([]int32, count+1), make([]T, count+1)}
	at, taken := 0, make([]int, len(rows))
	for left := 0; left < cols; left += span {
		for i, row := range rows {
			k := taken[i]
			for ; k < len(row.columns) && int(row.columns[k]) < left+span; k, at = k+1, at+1 {
				s.columns[at], s.values[at] = row.columns[k], row.values[k]
			}
			taken[i], s.starts = k, append(s.starts, at)
		}
	}
	return s
}

// NonZeros counts the entries of x that are not zero.
func NonZeros[T Float](x []T) (count int) {
	for _, v := range x {
		count += oneUnlessZero(v)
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
	// A counting sort, in which starts[run+1] moves from the run's start to its end.
	s.eachRun(func(row int, columns []int32, _ []T) {
		counts := t.starts[row/s.span*s.cols+2:]
		for _, column := range columns {
			counts[column]++
		}
	})
	for run := 1; run < len(t.starts); run++ {
		t.starts[run] += t.starts[run-1]
	}
	s.eachRun(func(row int, columns []int32, values []T) {
		ends := t.starts[row/s.span*s.cols+1:]
		for k, column := range columns {
			to := ends[column]
			t.columns[to], t.values[to], ends[column] = int32(row), values[k], to+1
		}
	})
	t.starts = t.starts[:len(t.starts)-1]
	return t
}

func (s *Sparse[T]) eachRun(visit func(row int, columns []int32, values []T)) {
	for run, to := range s.starts[1:] {
		if from := s.starts[run]; from < to {
			visit(run%s.rows, s.columns[from:to], s.values[from:to])
		}
	}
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
		cols := min(width, c.Cols-left)
		from, to := b.Block(0, b.Rows, left, left+cols), c.Block(0, c.Rows, left, left+cols)
		for run := top; run < len(s.starts)-1; run += s.rows {
			active[T]().sparse(to.Data, from.Data, s.values, s.columns, s.starts[run:run+c.Rows+1], cols, c.Stride, b.Stride)
		}
	}
}
