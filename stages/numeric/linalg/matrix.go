// Package linalg is dense and sparse linear algebra in float32 and float64: one
// matrix product, the factorizations on top of it, and element-wise kernels. Start at Matrix and Gemm.
//
// No result depends on how many threads compute it. Mismatched shapes panic.
package linalg

//go:generate go run ./gen

import (
	"math"
	"unsafe"
)

// Float is the two precisions.
type Float interface{ float32 | float64 }

// sumRun is how many terms are summed in their own precision before float64 takes over.
const sumRun = 1024

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Bytes is the memory that count numbers take.
func Bytes[T Float](count int) int64 { return int64(count) * int64(sizeOf[T]()) }

// Epsilon is the spacing of T at 1.
func Epsilon[T Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Norm is the Euclidean length.
func Norm[T Float](x []T) float64 { return math.Sqrt(Dot(x, x)) }

// Convert copies numbers into another precision.
func Convert[To, From Float](from []From) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}

// FromBytes sets y to (x − centre)·factor.
func FromBytes[T Float](y []T, x []uint8, centre, factor T) {
	whole := len(x) &^ 15
	active[T]().fromBytes(y[:whole], x[:whole], centre, factor)
	fromBytesPortable(y[whole:], x[whole:], centre, factor)
}

// AsBytes views numbers as they lie in memory, which it shares.
func AsBytes[T Float](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*sizeOf[T]())
}

// AsNumbers reverses AsBytes, and shares the memory too.
func AsNumbers[T Float](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/sizeOf[T]())
}

// A Matrix is a row-major view of Data. Only products accept a transposed one.
type Matrix[T Float] struct {
	Rows, Cols, Stride int
	Data               []T
	transposed         bool
}

// New returns a matrix of zeros.
func New[T Float](rows, cols int) Matrix[T] { return Shape(make([]T, rows*cols), rows, cols) }

// Shape views the start of data as a matrix.
func Shape[T Float](data []T, rows, cols int) Matrix[T] {
	return Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Row returns row i, sharing its memory.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols] }

// T returns the transpose, sharing its memory.
func (m Matrix[T]) T() Matrix[T] {
	m.Rows, m.Cols = m.Cols, m.Rows
	m.transposed = !m.transposed
	return m
}

// steps gives the distances in Data to the next row and to the next column.
func (m Matrix[T]) steps() (down, across int) {
	if m.transposed {
		return 1, m.Stride
	}
	return m.Stride, 1
}

// Block views rows [top, bottom) and columns [left, right).
func (m Matrix[T]) Block(top, bottom, left, right int) Matrix[T] {
	down, across := m.steps()
	m.Rows, m.Cols = bottom-top, right-left
	if m.Rows == 0 || m.Cols == 0 {
		m.Data = nil
		return m
	}
	m.Data = m.Data[top*down+left*across : (bottom-1)*down+(right-1)*across+1]
	return m
}

// Band views rows [top, bottom).
func (m Matrix[T]) Band(top, bottom int) Matrix[T] { return m.Block(top, bottom, 0, m.Cols) }

// clear zeroes the entries, in one call where the rows have no gaps between them.
func (m Matrix[T]) clear() {
	if m.Stride == m.Cols {
		clear(m.Data[:m.Rows*m.Cols])
		return
	}
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// CopyFrom overwrites m with from, which may be transposed.
func (m Matrix[T]) CopyFrom(from Matrix[T]) {
	if m.Rows == 0 || m.Cols == 0 {
		return
	}
	if !from.transposed {
		for i := range m.Rows {
			copy(m.Row(i), from.Row(i))
		}
		return
	}
	transpose := active[T]().transpose
	if min(m.Rows, m.Cols)*sizeOf[T]() < 32 {
		transpose = transposePortable[T]
	}
	// Whole lines of from are read while they are in the cache. The last block takes what is left over too.
	const block = 64
	for left, right := 0, 0; left < m.Cols; left = right {
		right = left + block
		if right+block > m.Cols {
			right = m.Cols
		}
		to, source := m.Block(0, m.Rows, left, right), from.Block(0, m.Rows, left, right)
		transpose(to.Data, source.Data, to.Rows, to.Cols, to.Stride, source.Stride)
	}
}

// Clone returns a compact copy that is not transposed.
func (m Matrix[T]) Clone() Matrix[T] {
	clone := New[T](m.Rows, m.Cols)
	clone.CopyFrom(m)
	return clone
}
