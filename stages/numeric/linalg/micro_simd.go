//go:build amd64 || arm64

package linalg

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// vectorized selects the assembly kernels. Every arm64 processor has NEON.
var vectorized = os.Getenv("BOUNDLAB_KERNELS") != "portable" &&
	(runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 && cpu.X86.HasFMA)

func address[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

func dense[T Float](s *strip, a, b, c []T, alpha, beta T) {
	switch {
	case !vectorized:
		densePortable(s, a, b, c, alpha, beta)
	case sizeOf[T]() == 4 && s.narrow:
		narrow32(s, address(a), address(b), address(c), float32(alpha), float32(beta))
	case s.narrow:
		narrow64(s, address(a), address(b), address(c), float64(alpha), float64(beta))
	case sizeOf[T]() == 4:
		dense32(s, address(a), address(b), address(c), float32(alpha), float32(beta))
	default:
		dense64(s, address(a), address(b), address(c), float64(alpha), float64(beta))
	}
}

// sparse needs c to have at least one row, of 1 to sparseGroups groups of 32 bytes.
func sparse[T Float](starts []int, columns []int32, values []T, b, c Matrix[T]) {
	kernel, size := sparse64, sizeOf[T]()
	if !vectorized {
		sparsePortable(starts, columns, values, b, c)
		return
	} else if size == 4 {
		kernel = sparse32
	}
	kernel(c.Rows, address(starts), address(columns), address(values), address(b.Data), address(c.Data), b.Stride*size, c.Stride*size, c.Cols*size/32)
}

//go:noescape
func dense32(s *strip, a, b, c unsafe.Pointer, alpha, beta float32)

//go:noescape
func dense64(s *strip, a, b, c unsafe.Pointer, alpha, beta float64)

//go:noescape
func narrow32(s *strip, a, b, c unsafe.Pointer, alpha, beta float32)

//go:noescape
func narrow64(s *strip, a, b, c unsafe.Pointer, alpha, beta float64)

//go:noescape
func sparse32(rows int, starts, columns, values, b, c unsafe.Pointer, bStride, cStride, groups int)

//go:noescape
func sparse64(rows int, starts, columns, values, b, c unsafe.Pointer, bStride, cStride, groups int)
