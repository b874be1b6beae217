package mlp

import (
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A network's state holds each layer's bias and then its Wᵀ, padded with zeros to suit products.
// The layers run from the last to the first. So the first layer's Wᵀ ends the state, where a span can replace it.
type network[T linalg.Float] struct {
	Architecture
	loss    nn.Loss
	padded  []int // the widths, with their padding
	offsets []int // of each layer's bias in a state
	start   []T

	density atomic.Pointer[density] // is kept by densityOf
	views   sync.Map                // is kept by cachedView
}

// New returns the network with the given initial weights.
func New[T linalg.Float](a Architecture, loss nn.Loss, weights []float64) nn.Network[T] {
	n := &network[T]{Architecture: a, loss: loss, padded: []int{a.Widths[0]}, offsets: make([]int, a.Depth())}
	for _, width := range a.Widths[1:] {
		n.padded = append(n.padded, linalg.Padded[T](width))
	}
	size := 0
	for layer := a.Depth() - 1; layer >= 0; layer-- {
		n.offsets[layer] = size
		size += (1 + n.padded[layer]) * n.padded[layer+1]
	}
	n.start = n.State(weights)
	return n
}

func (n *network[T]) State(weights []float64) []T {
	state := make([]T, n.firstMatrix()+n.padded[0]*n.padded[1])
	for i, layer := range splitLayers(n.Architecture, linalg.Convert[T](weights)) {
		n.unpadded(state, i).CopyFrom(layer.weight.T())
		copy(n.bias(state, i), layer.bias)
	}
	return state
}

func (n *network[T]) Trainable() int { return len(n.start) }

func (n *network[T]) bias(state []T, layer int) []T {
	return state[n.offsets[layer]:][:n.padded[layer+1]]
}

// matrix is a layer's padded Wᵀ. For the first layer it is the rest of the state, which in a span has other rows.
func (n *network[T]) matrix(state []T, layer int) linalg.Matrix[T] {
	rows, cols := n.padded[layer], n.padded[layer+1]
	values := state[n.offsets[layer]+cols:]
	if layer == 0 {
		rows = len(values) / cols
	}
	return linalg.Shape(values, rows, cols)
}

func (n *network[T]) unpadded(state []T, layer int) linalg.Matrix[T] {
	return n.matrix(state, layer).Block(0, n.Widths[layer], 0, n.Widths[layer+1])
}

// firstMatrix is the offset of the first layer's Wᵀ in a state. A span leaves all that comes before it as it is.
func (n *network[T]) firstMatrix() int { return n.offsets[0] + n.padded[1] }

func (n *network[T]) Start() []T { return n.start }

func (n *network[T]) Weights(_ linalg.Parallel, state []T) []T {
	weights := make([]T, n.parameters())
	for i, layer := range splitLayers(n.Architecture, weights) {
		layer.weight.CopyFrom(n.unpadded(state, i).T())
		copy(layer.bias, n.bias(state, i))
	}
	return weights
}

// SumOfPaths implements nn.PathSummer.
func (n *network[T]) SumOfPaths(par linalg.Parallel, state []T) float64 {
	sums := slices.Repeat([]float64{1}, n.Widths[0])
	for i, layer := range splitLayers(n.Architecture, linalg.Convert[float64](n.Weights(par, state))) {
		linalg.Mul(layer.weight.Data, layer.weight.Data, layer.weight.Data)
		next := make([]float64, layer.weight.Rows)
		for unit := range next {
			next[unit] = n.Scale(i) * n.Scale(i) * linalg.Dot(layer.weight.Row(unit), sums)
		}
		for unit, bias := range layer.bias {
			next[unit] += bias * bias
		}
		sums = next
	}
	return floats.Sum(sums)
}

// Footprint allows for a span, whose state may be the larger.
func (n *network[T]) Footprint(rows int) nn.Footprint {
	features := n.Widths[0]
	firstRows := features
	if suitsSpan(rows, features) {
		firstRows = max(rows, features)
	}
	units := 0
	for _, width := range n.padded[1:] {
		units += width
	}
	view := linalg.Bytes[T](2 * rows * features) // It may hold the inputs in two forms.
	pass := linalg.Bytes[T](2 * rows * units)    // It holds each unit's output and its delta.
	return nn.Footprint{
		State:    linalg.Bytes[T](n.firstMatrix() + firstRows*n.padded[1]),
		View:     view,
		Gradient: view + pass,
		Terms:    pass * 3 / 2, // Tangent may copy the last layer's inputs.
	}
}
