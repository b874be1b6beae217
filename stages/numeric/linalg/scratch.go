package linalg

import (
	"math/bits"
	"sync"
)

// pools holds spare buffers by precision and size class.
var pools [2][4 * 64]sync.Pool

// A Scratch lends temporary memory until Release. Its zero value is ready to use, by one goroutine.
type Scratch[T Float] struct{ lent []*[]T }

// sizeClass rounds n up, by a quarter at most, to a size that buffers share.
func sizeClass(n int) (class, size int) {
	shift := bits.Len(uint(max(n, 64)-1)) - 3
	steps := (max(n, 64)-1)>>shift + 1
	return 4*shift + steps - 5, steps << shift
}

// Vector returns n numbers of any value.
func (s *Scratch[T]) Vector(n int) []T {
	class, size := sizeClass(n)
	buffer, ok := pools[sizeOf[T]()/8][class].Get().(*[]T)
	if !ok {
		buffer = new(make([]T, size))
	}
	s.lent = append(s.lent, buffer)
	return (*buffer)[:n]
}

// Zeros returns n zeros.
func (s *Scratch[T]) Zeros(n int) []T {
	v := s.Vector(n)
	clear(v)
	return v
}

// Matrix returns a matrix of any content.
func (s *Scratch[T]) Matrix(rows, cols int) Matrix[T] { return Shape(s.Vector(rows*cols), rows, cols) }

// Release takes back everything lent.
func (s *Scratch[T]) Release() {
	for _, buffer := range s.lent {
		class, _ := sizeClass(len(*buffer))
		pools[sizeOf[T]()/8][class].Put(buffer)
	}
	clear(s.lent)
	s.lent = s.lent[:0]
}
