package linalg

import "math/bits"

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
	for i, union := range unions {
		rows, start := s.order[i*bundleRows:], s.starts[i]
		a, b, c := m.Row(int(rows[0])), m.Row(int(rows[1])), m.Row(int(rows[2]))
		gather(s.columns[start:], s.values[start*bundleRows:], union, i/s.bundles()*blockColumns, a, b, c)
	}
}

// gather lists the columns of a support that starts at column left, with their values in three rows.
func gather[T Float](columns []int32, values []T, s support, left int, a, b, c []T) {
	count := 0
	for i, word := range s {
		if word == 0 { // The last block may have no columns here.
			continue
		}
		first := left + 64*i
		a, b, c := (*[64]T)(a[first:]), (*[64]T)(b[first:]), (*[64]T)(c[first:])
		for ; word != 0; word &= word - 1 {
			j := bits.TrailingZeros64(word) & 63
			columns[count] = int32(first + j)
			bundle := (*[bundleRows]T)(values[count*bundleRows : (count+1)*bundleRows])
			bundle[0], bundle[1], bundle[2] = a[j], b[j], c[j]
			count++
		}
	}
}

// Mul sets c to s·b, or adds that to it. The width of b and c must be Padded.
func (s *Sparse[T]) Mul(b Matrix[T], add bool, c Matrix[T]) {
	if b.Rows != s.cols || c.Rows != s.rows || b.Cols != c.Cols || c.Cols != Padded[T](c.Cols) || c.Rows == 0 {
		panic("linalg: mismatched sparse product")
	}
	unit := Padded[T](1)
	units, bundles := c.Cols/unit, s.bundles()
	passes := ceilDiv(c.Cols*sizeOf[T](), chosen.sparseBytes)
	for pass := range passes {
		left, right := units*pass/passes*unit, units*(pass+1)/passes*unit
		from, to := b.Block(0, b.Rows, left, right), c.Block(0, c.Rows, left, right)
		for first := 0; first+bundles < len(s.starts); first += bundles {
			beta := T(0)
			if add || first > 0 {
				beta = 1
			}
			rows := s.order[first*bundleRows:][:bundles*bundleRows]
			starts := s.starts[first:][:bundles+1]
			active[T]().sparse(to.Data, from.Data, s.values, s.columns, rows, starts, to.Cols, c.Stride, b.Stride, beta)
		}
	}
}
