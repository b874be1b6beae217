package registry

import "unsafe"

// hugeArray is the fewest bytes that are sure to cover a huge page, which is usually 2 MiB and aligned.
const hugeArray = 4 << 20

// Allocate is make for an array that may be large, and that will be filled at once. It asks the system for huge
// pages, as NumPy does. Touching small ones for the first time takes longer than reading a file into them.
func Allocate[T byte | float64](length int) []T {
	array := make([]T, length)
	var element T
	size := length * int(unsafe.Sizeof(element))
	if size >= hugeArray {
		adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&array[0])), size))
	}
	return array
}
