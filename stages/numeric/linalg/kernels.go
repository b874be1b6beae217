package linalg

import (
	"fmt"
	"os"
	"strings"
	"unsafe"
)

// A kernelSet is all that linalg knows of a processor. Each starts as a copy of the portable set.
type kernelSet struct {
	name      string
	supported bool
	tileRows  int // how many rows of a dense product are computed together
	// readBytes is the unit in which the dense product reads a row of b, which must be padded to it.
	readBytes int
	// sparseBytes is the most of a row of b that one call of the sparse product takes.
	sparseBytes int
	single      kernels[float32]
	double      kernels[float64]
}

// kernels is a set's routines in one precision. The portable ones say what each does. The others check no bounds.
type kernels[T Float] struct {
	loops[T]
	dense     func(a, b, c, d []T, starts []int, s layout, alpha, beta T)
	sparse    func(c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int, beta T)
	scatter   func(c, b, values []T, columns, rows []int32, starts []int, cols, cStride, bStride int)
	pack      func(panel, from []T, cols, stride int)
	transpose func(to, from []T, rows, cols, toStride, fromStride int)
	mark      func(marks []uint64, x []T)
	fromBytes func(y []T, x []uint8, centre, factor T)
}

func portableSet() kernelSet {
	return kernelSet{
		name: "portable", supported: true, tileRows: 2, readBytes: 32, sparseBytes: 128,
		single: portableKernels[float32](), double: portableKernels[float64](),
	}
}

func portableKernels[T Float]() kernels[T] {
	return kernels[T]{
		loops: portableLoops[T](), dense: densePortable[T], sparse: sparsePortable[T], scatter: scatterPortable[T],
		pack: packPortable[T], transpose: transposePortable[T], mark: markPortable[T], fromBytes: fromBytesPortable[T],
	}
}

// sets lists this architecture's kernel sets, the fastest first.
var sets = append(processorSets(), portableSet())

// chosen is the set in use.
var chosen, errChoice = choose(os.Getenv("BOUNDLAB_KERNELS"))

// choose returns the set of that name, or the fastest for no name. With an error, it returns the portable set.
func choose(name string) (kernelSet, error) {
	for _, set := range sets {
		if set.supported && (name == "" || name == set.name) {
			return set, nil
		}
	}
	const format = "BOUNDLAB_KERNELS is %q, which is not a kernel set of this processor; it has %s"
	return portableSet(), fmt.Errorf(format, name, strings.Join(KernelSets(), ", "))
}

// KernelSets names the kernel sets that this processor can run, the fastest first.
func KernelSets() (names []string) {
	for _, set := range sets {
		if set.supported {
			names = append(names, set.name)
		}
	}
	return names
}

// CheckKernels fails if BOUNDLAB_KERNELS names none of KernelSets.
func CheckKernels() error { return errChoice }

// active returns the chosen set's routines for T. A type switch would cost as much as a short loop.
func active[T Float]() *kernels[T] {
	if unsafe.Sizeof(T(0)) == 4 {
		return (*kernels[T])(unsafe.Pointer(&chosen.single))
	}
	return (*kernels[T])(unsafe.Pointer(&chosen.double))
}
