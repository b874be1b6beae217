package mlp

import (
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A network's state holds each layer's bias and Wᵀ, padded with zeros to suit products.
// The first layer's Wᵀ comes last, so that a span can replace it.
type network[T linalg.Float] struct {
	Architecture
	loss    nn.Loss
	padded  []int // widths
	offsets []int // of each layer's bias, which its matrix follows
	start   []T
	density atomic.Pointer[density]
	views   sync.Map // see sharedView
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
	state := make([]T, n.shared()+n.padded[0]*n.padded[1])
	for i, layer := range Layers(n.Architecture, linalg.Convert[T](weights)) {
		n.unpadded(state, i).CopyFrom(layer.Weight.T())
		copy(n.bias(state, i), layer.Bias)
	}
	return state
}

func (n *network[T]) Trainable() int { return len(n.start) }

func (n *network[T]) bias(state []T, layer int) []T {
	return state[n.offsets[layer]:][:n.padded[layer+1]]
}

// matrix is a layer's padded Wᵀ, or whatever stands for the first layer's.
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

// shared is the length of the part of a state that a span leaves as it is.
func (n *network[T]) shared() int { return n.offsets[0] + n.padded[1] }

func (n *network[T]) Start() []T { return n.start }

func (n *network[T]) Weights(_ linalg.Parallel, state []T) []T {
	weights := make([]T, n.parameters())
	for i, layer := range Layers(n.Architecture, weights) {
		layer.Weight.CopyFrom(n.unpadded(state, i).T())
		copy(layer.Bias, n.bias(state, i))
	}
	return weights
}

// SumOfPaths implements nn.PathSummer.
func (n *network[T]) SumOfPaths(par linalg.Parallel, state []T) float64 {
	sums := slices.Repeat([]float64{1}, n.Widths[0])
	for i, layer := range Layers(n.Architecture, linalg.Convert[float64](n.Weights(par, state))) {
		linalg.Mul(layer.Weight.Data, layer.Weight.Data, layer.Weight.Data)
		next := make([]float64, layer.Weight.Rows)
		for unit := range next {
			next[unit] = n.Scale(i) * n.Scale(i) * linalg.Dot(layer.Weight.Row(unit), sums)
		}
		for unit, bias := range layer.Bias {
			next[unit] += bias * bias
		}
		sums = next
	}
	return floats.Sum(sums)
}

func (n *network[T]) Footprint(rows int) nn.Footprint {
	firstRows, perRow := n.Widths[0], 0
	if suitsSpan(rows, n.Widths[0]) {
		firstRows = max(rows, firstRows)
	}
	for _, width := range n.padded {
		perRow += 2 * width
	}
	return nn.Footprint{
		State:    linalg.Bytes[T](n.shared() + firstRows*n.padded[1]),
		View:     linalg.Bytes[T](2 * rows * n.Widths[0]),
		Gradient: linalg.Bytes[T](rows * perRow),
		Terms:    linalg.Bytes[T](rows*(perRow-2*n.Widths[0])) * 3 / 2,
	}
}
