package nn

// Entries counts the entries of an array of this shape. A scalar has no extents, and one entry.
func Entries(shape []int) int {
	entries := 1
	for _, extent := range shape {
		entries *= extent
	}
	return entries
}

// A BatchNorm names such a layer. As in PyTorch, its arrays are Name.weight, Name.running_mean and so on.
type BatchNorm struct {
	Name string
	// After names the dense or convolutional layer that it can be folded into, which feeds it and nothing else.
	// It is empty if there is none, or if the batch norm keeps no running statistics.
	After   string
	Epsilon float64
}
