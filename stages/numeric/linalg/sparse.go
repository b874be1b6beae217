package linalg

import (
	"iter"
	"math/bits"
)

// Sparse is a matrix that stores little besides what is not zero. It suits a few hundred rows.
//
// It is cut into blocks of columns. Within a block, its rows go in bundles that share a list of columns, so that a
// product loads each row of the dense operand once for a whole bundle. Alike rows, such as images of one digit, leave
// few zeros to store if they are bundled together. Each block has bundles of its own, since rows are alike in parts.
type Sparse[T Float] struct {
	rows, cols int
	// These list the bundles of one block after another.
	order   []int32 // the rows of each bundle; −1 fills a block's last
	starts  []int   // of each bundle in columns, and then the end of the last
	columns []int32
	values  []T // bundleRows for each of columns
}

// NonZeros counts the entries of x that are not zero.
func NonZeros[T Float](x []T) (count int) {
	for _, v := range x {
		if v != 0 {
			count++
		}
	}
	return count
}

// Compress drops the zeros of m, which may be transposed. The search for alike rows repays some ten products.
func Compress[T Float](m Matrix[T], search bool) *Sparse[T] {
	var scratch Scratch[T]
	defer scratch.Release()
	// Zeros fill whole words of a support, and whole bundles.
	words := ceilDiv(m.Cols, 64)
	padded := scratch.Matrix(ceilDiv(m.Rows, bundleRows)*bundleRows, 64*words)
	clear(padded.Band(m.Rows, padded.Rows).Data)
	for i := range m.Rows {
		clear(padded.Row(i)[m.Cols:])
	}
	padded.Block(0, m.Rows, 0, m.Cols).CopyFrom(m)
	marks := make([]uint64, padded.Rows*words)
	active[T]().mark(marks, padded.Data)

	s := &Sparse[T]{rows: m.Rows, cols: m.Cols}
	var unions []support
	s.order, unions = bundleBlocks(marks, words, m.Rows, search)
	s.fill(padded, unions)
	for i, row := range s.order {
		if int(row) >= m.Rows {
			s.order[i] = -1
		}
	}
	return s
}

// bundles counts those of one block.
func (s *Sparse[T]) bundles() int { return ceilDiv(s.rows, bundleRows) }

// fill lists each bundle's columns, and their values.
func (s *Sparse[T]) fill(m Matrix[T], unions []support) {
	s.starts = make([]int, len(unions)+1)
	for i, union := range unions {
		s.starts[i+1] = s.starts[i] + union.size()
	}
	count := s.starts[len(unions)]
	s.columns, s.values = make([]int32, count), make([]T, count*bundleRows)
	bundles := s.bundles()
	for block := range len(unions) / bundles {
		for i := block * bundles; i < (block+1)*bundles; i++ {
			rows, union := s.order[i*bundleRows:], unions[i]
			s.gather(&m, rows, block*blockColumns, union.low, s.starts[i])
			s.gather(&m, rows, block*blockColumns+64, union.high, s.starts[i]+bits.OnesCount64(union.low))
		}
	}
}

// gather lists the columns that a word marks from column left on, with their values in a bundle's rows.
// The first of them goes to the place given.
func (s *Sparse[T]) gather(m *Matrix[T], rows []int32, left int, word uint64, place int) {
	if word == 0 {
		return
	}
	part := func(row int32) *[64]T { return (*[64]T)(m.Data[int(row)*m.Stride+left:]) }
	a, b, c := part(rows[0]), part(rows[1]), part(rows[2])
	columns := s.columns[place:][:bits.OnesCount64(word)]
	values := s.values[place*bundleRows:]
	for i := range columns {
		j := bits.TrailingZeros64(word) & 63
		word &= word - 1
		columns[i] = int32(left + j)
		bundle := (*[bundleRows]T)(values[i*bundleRows : (i+1)*bundleRows])
		bundle[0], bundle[1], bundle[2] = a[j], b[j], c[j]
	}
}

// Mul sets c to s·b, or adds that to it. The width of b and c must be Padded.
func (s *Sparse[T]) Mul(b Matrix[T], add bool, c Matrix[T]) {
	s.checkOperands(c, b)
	for left, right := range sparsePasses[T](c.Cols) {
		from, to := b.Block(0, b.Rows, left, right), c.Block(0, c.Rows, left, right)
		for block := range ceilDiv(s.cols, blockColumns) {
			beta := T(0)
			if add || block > 0 {
				beta = 1
			}
			rows, starts := s.bundlesOf(block)
			active[T]().sparse(to.Data, from.Data, s.values, s.columns, rows, starts, to.Cols, c.Stride, b.Stride, beta)
		}
	}
}

// MulTransposed sets c to sᵀ·b. The width of b and c must be Padded.
// It is slower than Mul on a compressed transpose, but quicker than compressing one for a single product.
func (s *Sparse[T]) MulTransposed(b, c Matrix[T]) {
	s.checkOperands(b, c)
	for block := range ceilDiv(s.cols, blockColumns) {
		top := block * blockColumns
		c.Band(top, min(c.Rows, top+blockColumns)).clear() // The kernel then finds these rows in the cache.
		rows, starts := s.bundlesOf(block)
		for left, right := range sparsePasses[T](c.Cols) {
			from, to := b.Block(0, b.Rows, left, right), c.Block(0, c.Rows, left, right)
			active[T]().scatter(to.Data, from.Data, s.values, s.columns, rows, starts, to.Cols, c.Stride, b.Stride)
		}
	}
}

// checkOperands takes the dense matrix that has a row for each row of s, and the one that has a row for each column.
func (s *Sparse[T]) checkOperands(byRow, byColumn Matrix[T]) {
	fits := byRow.Rows == s.rows && byColumn.Rows == s.cols && byRow.Cols == byColumn.Cols
	if !fits || byRow.Cols != Padded[T](byRow.Cols) || s.rows == 0 {
		panic("linalg: mismatched sparse product")
	}
}

// bundlesOf returns a block's part of order and of starts.
func (s *Sparse[T]) bundlesOf(block int) (rows []int32, starts []int) {
	bundles := s.bundles()
	first := block * bundles
	return s.order[first*bundleRows:][:bundles*bundleRows], s.starts[first:][:bundles+1]
}

// sparsePasses cuts the dense operands' width into nearly equal ranges that each fit the kernel's registers.
func sparsePasses[T Float](width int) iter.Seq2[int, int] {
	unit := Padded[T](1)
	units := width / unit
	passes := ceilDiv(width*sizeOf[T](), chosen.sparseBytes)
	return func(yield func(left, right int) bool) {
		for pass := range passes {
			if !yield(units*pass/passes*unit, units*(pass+1)/passes*unit) {
				return
			}
		}
	}
}
