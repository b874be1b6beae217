package graph

import (
	"math"
	"math/rand/v2"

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

// placed is an array with its offsets in a list of weights and in a state.
type placed struct {
	Array
	listed, held int
}

// place appends a node's arrays. Its buffers are counted from the end of the trainable part, until that is known.
func (g *Graph) place(name string, n *node) {
	add := func(arrays []Array, held int, fixed bool) span {
		from := held
		for _, a := range arrays {
			a.Name, a.Fixed = name+"."+a.Name, fixed
			if a.Size() > mostNumbers {
				g.Refuse(Value{}, "%s would be %v, which is too large", a.Name, a.Shape)
			}
			g.arrays = append(g.arrays, &placed{a, g.size, held})
			g.size += a.Size()
			held += a.Size()
		}
		return span{from, held}
	}
	n.listed = g.size
	n.weights = add(n.Weights, g.trainable, false)
	g.trainable = n.weights.to
	n.buffers = add(n.Buffers, g.size-g.trainable, true)
}

// placeBuffers moves the buffers behind the trainable weights.
func (g *Graph) placeBuffers() {
	for _, a := range g.arrays {
		if a.Fixed {
			a.held += g.trainable
		}
	}
	for _, n := range g.nodes {
		n.buffers = span{n.buffers.from + g.trainable, n.buffers.to + g.trainable}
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

// eachRun pairs the places in a state with those in a list of weights. A run is contiguous in the state.
func (g *Graph) eachRun(visit func(held, listed, listedStep, count int)) {
	for _, a := range g.arrays {
		if a.Axes == nil {
			visit(a.held, a.listed, 1, a.Size())
			continue
		}
		held := a.held
		var walk func(axes []int, listed int)
		walk = func(axes []int, listed int) {
			extent, step := a.Shape[axes[0]], nn.Entries(a.Shape[axes[0]+1:])
			if len(axes) == 1 {
				visit(held, listed, step, extent)
				held += extent
				return
			}
			for i := range extent {
				walk(axes[1:], listed+i*step)
			}
		}
		walk(a.Axes, a.listed)
	}
}
