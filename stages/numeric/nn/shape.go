package nn

// Entries counts the entries of an array of this shape. A scalar has no extents, and one entry.
func Entries(shape []int) int {
	entries := 1
	for _, extent := range shape {
		entries *= extent
	}
	return entries
}
