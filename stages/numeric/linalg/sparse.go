package linalg

import (
	"math/bits"
	"slices"
)

// Sparse is a matrix that stores little besides what is not zero. It suits a few hundred rows.
//
// Its rows go in bundles that share a list of columns, so that a product loads each row of the dense operand once for
// a whole bundle. Alike rows, such as images of one digit, leave few zeros to store if they are bundled together.
type Sparse[T Float] struct {
	rows, cols int
	order      []int32 // the rows of each bundle in turn; −1 fills the last
	starts     []int   // in columns, of each bundle's part of each block of columns, block by block
	columns    []int32
	values     []T // bundleRows for each of columns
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

// A support has a bit for each column that is not zero.
type support []uint64

// Compress drops the zeros of m, which may be transposed. The search for alike rows repays some ten products.
func Compress[T Float](m Matrix[T], search bool) *Sparse[T] {
	var scratch Scratch[T]
	defer scratch.Release()
	// Zeros fill whole words of a support, and whole bundles.
	words, bundles := ceilDiv(m.Cols, 64), ceilDiv(m.Rows, bundleRows)
	padded := scratch.Matrix(bundles*bundleRows, 64*words)
	clear(padded.Band(m.Rows, padded.Rows).Data)
	for i := range m.Rows {
		clear(padded.Row(i)[m.Cols:])
	}
	padded.Block(0, m.Rows, 0, m.Cols).CopyFrom(m)
	marks := make([]uint64, padded.Rows*words)
	active[T]().mark(marks, padded.Data)
	supportOf := func(row int32) support { return marks[int(row)*words:][:words] }

	s := &Sparse[T]{rows: m.Rows, cols: m.Cols, order: make([]int32, padded.Rows)}
	for i := range s.order {
		s.order[i] = int32(i)
	}
	if search {
		bundleAlike(s.order[:m.Rows], supportOf)
	}
	count := 0
	for rows := range slices.Chunk(s.order, bundleRows) {
		union := supportOf(rows[0]) // the first row's becomes the bundle's
		for _, row := range rows[1:] {
			union.add(supportOf(row))
		}
		count += union.unionSize(union)
	}
	s.fill(padded, count, supportOf)
	for i := m.Rows; i < len(s.order); i++ {
		s.order[i] = -1
	}
	return s
}

// fill lists count columns in all, and their values.
func (s *Sparse[T]) fill(m Matrix[T], count int, unionOf func(first int32) support) {
	words := m.Cols / 64
	block := chosen.sparseColumns / 64
	s.starts = make([]int, 1, ceilDiv(words, block)*len(s.order)/bundleRows+1)
	s.columns, s.values = make([]int32, count), make([]T, count*bundleRows)
	next := 0
	for left := 0; left < words; left += block {
		for rows := range slices.Chunk(s.order, bundleRows) {
			union := unionOf(rows[0])[left:min(words, left+block)]
			a, b, c := m.Row(int(rows[0])), m.Row(int(rows[1])), m.Row(int(rows[2]))
			next += gather(s.columns[next:], s.values[next*bundleRows:], union, 64*left, a, b, c)
			s.starts = append(s.starts, next)
		}
	}
}

// gather lists the columns of a support that starts at column left, with their values in three rows. It counts them.
func gather[T Float](columns []int32, values []T, s support, left int, a, b, c []T) (count int) {
	for i, word := range s {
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
	return count
}

func (s support) add(other support) {
	for i, word := range other {
		s[i] |= word
	}
}

// unionSize counts the columns that are in s or in other.
func (s support) unionSize(other support) (count int) {
	other = other[:len(s)]
	for i, word := range s {
		count += bits.OnesCount64(word | other[i])
	}
	return count
}

// searchedRows is how many rows compete for a place in a bundle. More would gain little, since they are far emptier.
const searchedRows = 64

// bundleAlike reorders the rows 0, 1, 2 and so on. Each bundle starts from the fullest row that is left,
// and takes the rows that bring it the fewest zeros.
func bundleAlike(order []int32, supportOf func(row int32) support) {
	sizes := make([]int, len(order))
	for _, row := range order {
		sizes[row] = supportOf(row).unionSize(supportOf(row))
	}
	slices.SortStableFunc(order, func(a, b int32) int { return sizes[b] - sizes[a] })
	var union support
	for at := range order {
		if at%bundleRows == 0 {
			union = append(union[:0], supportOf(order[at])...)
			continue
		}
		rest := order[at:min(len(order), at+searchedRows)]
		best, fewest := 0, 0
		for i, row := range rest {
			zeros := bundleRows*union.unionSize(supportOf(row)) - sizes[row]
			if i == 0 || zeros < fewest {
				best, fewest = i, zeros
			}
		}
		row := rest[best]
		copy(rest[1:], rest[:best])
		rest[0] = row
		union.add(supportOf(row))
	}
}

// Mul sets c to alpha·s·b, or adds that to it. The width of b and c must be Padded.
func (s *Sparse[T]) Mul(alpha T, b Matrix[T], add bool, c Matrix[T]) {
	if b.Rows != s.cols || c.Rows != s.rows || b.Cols != c.Cols || c.Cols != Padded[T](c.Cols) || c.Rows == 0 {
		panic("linalg: mismatched sparse product")
	}
	unit := Padded[T](1)
	units, bundles := c.Cols/unit, len(s.order)/bundleRows
	passes := ceilDiv(c.Cols*sizeOf[T](), chosen.sparseBytes)
	for pass := range passes {
		left, right := units*pass/passes*unit, units*(pass+1)/passes*unit
		from, to := b.Block(0, b.Rows, left, right), c.Block(0, c.Rows, left, right)
		for first := 0; first+bundles < len(s.starts); first += bundles {
			beta := T(0)
			if add || first > 0 {
				beta = 1
			}
			starts := s.starts[first : first+bundles+1]
			active[T]().sparse(to.Data, from.Data, s.values, s.columns, s.order, starts,
				to.Cols, c.Stride, b.Stride, alpha, beta)
		}
	}
}
