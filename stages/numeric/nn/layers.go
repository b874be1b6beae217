package nn

import "slices"

// These types describe a network's layers to the bounds that look inside it.

// A Chain is linear layers with only activations and pooling between them.
type Chain struct {
	Layers []Linear
	// Contractive says that all that lies between them passes through zero with a slope of at most 1.
	Contractive bool
}

// Plain reports whether the chain is contractive, and its layers are dense and without biases.
func (c Chain) Plain() bool {
	return c.Contractive && !slices.ContainsFunc(c.Layers, func(l Linear) bool { return l.Bias || l.Size > 0 })
}

// A Linear layer multiplies by Scale times an array of weights. That is Outputs × Inputs for a dense layer,
// and Outputs × Inputs × Size × Size for a convolution.
type Linear struct {
	Offset          int // of the array, in a list of the network's weights
	Outputs, Inputs int
	Scale           float64
	Bias            bool
	// These are zero for a dense layer. Height and Width are those of a convolution's input.
	Size, Stride, Padding, Height, Width int
}

// A BatchNorm names such a layer. As in PyTorch, its arrays are Name.weight, Name.running_mean and so on.
type BatchNorm struct {
	Name string
	// After names the dense or convolutional layer that it can be folded into, which feeds it and nothing else.
	// It is empty if there is none, or if the batch norm keeps no running statistics.
	After   string
	Epsilon float64
}
