package nn

import "strings"

// A Tensor describes one entry of PyTorch's state_dict. Its values are in a list of weights.
type Tensor struct {
	Name  string
	Shape []int
	// Aliases holds the other names of a tied weight. A file may have it under any of them.
	Aliases []string

	// Fixed marks a buffer or a frozen weight, which no gradient moves.
	Fixed bool
	// Whole marks an array of whole numbers, such as batch norm's count of batches.
	Whole bool
	// Entrywise marks the scale or the shift of a normalization, which is no matrix whatever its shape.
	Entrywise bool
	// Scale is a fixed factor that the network multiplies the array by. Zero stands for none.
	Scale float64
}

// Size counts the entries.
func (t Tensor) Size() int { return Entries(t.Shape) }

// Names lists the name and then the aliases.
func (t Tensor) Names() []string { return append([]string{t.Name}, t.Aliases...) }

// IsMatrix reports whether the array is trained, has several axes, and is neither a bias nor a normalization's scale.
func (t Tensor) IsMatrix() bool {
	return len(t.Shape) > 1 && t.Size() > 0 && !t.Fixed && !t.Entrywise && !strings.HasSuffix(t.Name, "bias")
}

// Entries counts the entries of an array of this shape. A scalar has no extents, and one entry.
func Entries(shape []int) int {
	entries := 1
	for _, extent := range shape {
		entries *= extent
	}
	return entries
}
