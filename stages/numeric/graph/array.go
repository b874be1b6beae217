package graph

import (
	"math"
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An Array is a tensor that a layer declares, with how it starts and how it is stored. Add sets its Fixed.
type Array struct {
	nn.Tensor
	// The initial values are uniform within Spread of Centre.
	Centre, Spread float64
	// Axes lists the axes in the order that the layer holds them in, outermost first. Nil is PyTorch's order.
	Axes []int
}

// Constant returns an array whose entries all start at one value.
func Constant(name string, shape []int, value float64) Array {
	return Array{Tensor: nn.Tensor{Name: name, Shape: shape}, Centre: value}
}

// Uniform returns an array whose entries are drawn from between −spread and spread.
func Uniform(name string, shape []int, spread float64) Array {
	return Array{Tensor: nn.Tensor{Name: name, Shape: shape}, Spread: spread}
}

// linearArrays returns the weight and any bias of a dense or convolutional layer, as PyTorch draws them.
func linearArrays(shape, axes []int, bias bool) []Array {
	fanIn := nn.Entries(shape[1:])
	spread := 1 / math.Sqrt(float64(fanIn))
	weight := Uniform("weight", shape, spread)
	weight.Axes = axes
	if !bias {
		return []Array{weight}
	}
	return []Array{weight, Uniform("bias", shape[:1], spread)}
}

// affineArrays returns the scale and the shift of a normalization, which start as the identity.
func affineArrays(shape, axes []int) []Array {
	arrays := []Array{Constant("weight", shape, 1), Constant("bias", shape, 0)}
	for i := range arrays {
		arrays[i].Axes = axes
		arrays[i].Entrywise = true
	}
	return arrays
}

// A placedArray is an array with its offsets in a list of weights and in a state.
type placedArray struct {
	Array
	listOffset, stateOffset int
}

// A stateRange is the part [from, to) of a state.
type stateRange struct{ from, to int }

func (r stateRange) size() int { return r.to - r.from }

// weightsOf returns a node's weights in a state, or nil if the state is nil.
func weightsOf[T linalg.Float](n *node, state []T) []T {
	if state == nil {
		return nil
	}
	return state[n.weights.from:n.weights.to]
}

// buffersOf returns a node's buffers in a state, or nil if the state is nil.
func buffersOf[T linalg.Float](n *node, state []T) []T {
	if state == nil {
		return nil
	}
	return state[n.buffers.from:n.buffers.to]
}

// placeArrays gives a new node's arrays their offsets.
// The length of the trainable part is not known yet, so the buffers are counted from its end until placeBuffers.
func (g *Graph) placeArrays(n *node) {
	n.listOffset = g.size
	n.weights = g.appendArrays(n.name, n.Weights, g.trainable, false)
	g.trainable = n.weights.to
	n.buffers = g.appendArrays(n.name, n.Buffers, g.size-g.trainable, true)
}

// appendArrays puts a layer's arrays at the end of the list of weights, and in the state from some offset on.
func (g *Graph) appendArrays(layer string, arrays []Array, stateOffset int, fixed bool) stateRange {
	taken := stateRange{stateOffset, stateOffset}
	for _, a := range arrays {
		a.Name = layer + "." + a.Name
		a.Fixed = fixed
		if a.Size() > mostNumbers {
			g.Refuse(Value{}, "%s would be %v, which is too large", a.Name, a.Shape)
		}
		g.arrays = append(g.arrays, &placedArray{Array: a, listOffset: g.size, stateOffset: taken.to})
		g.size += a.Size()
		taken.to += a.Size()
	}
	return taken
}

// placeBuffers moves the buffers behind the trainable weights.
func (g *Graph) placeBuffers() {
	for _, a := range g.arrays {
		if a.Fixed {
			a.stateOffset += g.trainable
		}
	}
	for _, n := range g.nodes {
		n.buffers.from += g.trainable
		n.buffers.to += g.trainable
	}
}

// Arrays says what a list of the weights holds, in order.
func (g *Graph) Arrays() []Array {
	arrays := make([]Array, len(g.arrays))
	for i, a := range g.arrays {
		arrays[i] = a.Array
	}
	return arrays
}

// Draw returns a list of initial weights.
func (g *Graph) Draw(rng *rand.Rand) []float64 {
	weights := make([]float64, 0, g.size)
	for _, a := range g.arrays {
		for range a.Size() {
			weights = append(weights, a.Centre+a.Spread*(2*rng.Float64()-1))
		}
	}
	return weights
}

// StateOf arranges a list of weights as a state.
func StateOf[T linalg.Float](g *Graph, weights []float64) []T {
	state := make([]T, g.size)
	g.eachRun(func(inState, inList, listStride, count int) {
		for i := range count {
			state[inState+i] = T(weights[inList+i*listStride])
		}
	})
	return state
}

// ListOf arranges a state as a list of weights.
func ListOf[T linalg.Float](g *Graph, state []T) []T {
	weights := make([]T, g.size)
	g.eachRun(func(inState, inList, listStride, count int) {
		for i := range count {
			weights[inList+i*listStride] = state[inState+i]
		}
	})
	return weights
}

// eachRun pairs the places in a state with those in a list of weights.
// A run is count entries that are contiguous in the state, and listStride apart in the list.
func (g *Graph) eachRun(visit func(inState, inList, listStride, count int)) {
	for _, a := range g.arrays {
		if a.Axes == nil {
			visit(a.stateOffset, a.listOffset, 1, a.Size())
			continue
		}
		inState := a.stateOffset
		var walk func(axes []int, inList int)
		walk = func(axes []int, inList int) {
			extent := a.Shape[axes[0]]
			stride := nn.Entries(a.Shape[axes[0]+1:])
			if len(axes) == 1 {
				visit(inState, inList, stride, extent)
				inState += extent
				return
			}
			for i := range extent {
				walk(axes[1:], inList+i*stride)
			}
		}
		walk(a.Axes, a.listOffset)
	}
}
