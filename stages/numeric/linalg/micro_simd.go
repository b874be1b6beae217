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
	case sizeOf[T]() == 4:
		dense32(s, address(a), address(b), address(c), float32(alpha), float32(beta))
	default:
		dense64(s, address(a), address(b), address(c), float64(alpha), float64(beta))
	}
}

// sparse needs at least one entry, and c to be 1 to sparseGroups groups of 32 bytes.
func sparse[T Float](columns []int32, values, b []T, stride int, c []T) {
	switch {
	case !vectorized:
		sparsePortable(columns, values, b, stride, c)
	case sizeOf[T]() == 4:
		sparse32(len(columns), address(columns), address(values), address(b), stride, address(c), len(c)/8)
	default:
		sparse64(len(columns), address(columns), address(values), address(b), stride, address(c), len(c)/4)
	}
}

//go:noescape
func dense32(s *strip, a, b, c unsafe.Pointer, alpha, beta float32)

//go:noescape
func dense64(s *strip, a, b, c unsafe.Pointer, alpha, beta float64)

//go:noescape
func sparse32(n int, columns, values, b unsafe.Pointer, stride int, c unsafe.Pointer, groups int)

//go:noescape
func sparse64(n int, columns, values, b unsafe.Pointer, stride int, c unsafe.Pointer, groups int)
