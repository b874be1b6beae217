//go:build unix

package linalg

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded copies x to where it ends at a protected page, so that a kernel faults if it goes past the end.
func guarded[E any](t *testing.T, x []E) []E {
	page, size := os.Getpagesize(), len(x)*int(unsafe.Sizeof(x[0]))
	end := ceilDiv(size, page) * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[end:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	moved := unsafe.Slice((*E)(unsafe.Pointer(&memory[end-size])), len(x))
	copy(moved, x)
	return moved
}
