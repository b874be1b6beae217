package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// These methods tell solvers and bounds what they may assume of a finished graph.

// Kinked reports whether the gradient jumps somewhere.
func (g *Graph) Kinked() bool {
	return slices.ContainsFunc(g.nodes, func(n *node) bool { return n.Kinked })
}

// TwoModes reports whether the rows of a batch affect each other in a step of training.
func (g *Graph) TwoModes() bool { return g.couples(inTraining) || g.couples(always) }

// HasKernels reports whether each row is scored by itself, so that it has a gradient of its own.
func (g *Graph) HasKernels() bool { return !g.couples(always) }

func (g *Graph) couples(when coupling) bool {
	return slices.ContainsFunc(g.nodes, func(n *node) bool { return n.coupling == when })
}

// HasHessian reports whether every layer has the methods that its Form needs for a product with the Hessian.
func (g *Graph) HasHessian() bool {
	return !slices.ContainsFunc(g.nodes, (*node).lacksHessian)
}

func (n *node) lacksHessian() bool {
	if n.Float64 == nil || n.Form == Linear {
		return false
	}
	if n.Form == PiecewiseLinear {
		_, hasTangent := n.Float64.(tangentLayer[float64])
		return !hasTangent
	}
	_, isCurved := n.Float64.(Curved[float64])
	return !isCurved
}

// Depth counts the dense and convolutional layers.
func (g *Graph) Depth() int {
	depth := 0
	for _, n := range g.nodes {
		if n.linear != nil {
			depth++
		}
	}
	return depth
}

// Chain returns the linear layers, if only activations and pooling lie between them, or else nil.
func (g *Graph) Chain() *nn.Chain {
	chain := &nn.Chain{Contractive: true}
	for _, n := range g.nodes[1:] {
		switch {
		case n.linear != nil:
			layer := *n.linear
			layer.Offset = n.listOffset
			layer.Scale = 1
			chain.Layers = append(chain.Layers, layer)
		case n.role == breaksChain:
			return nil
		case n.role == keepsChain:
			chain.Contractive = false
		}
	}
	return chain
}

// Activations returns those after each dense layer, if the graph is only dense layers with activations between them.
// Otherwise it returns nil. A flatten may come first, since it restores the order in which a row is read.
func (g *Graph) Activations() [][]nn.Activation {
	var after [][]nn.Activation
	for _, n := range g.nodes[1:] {
		_, isFlatten := n.Float64.(flatten[float64])
		_, isDense := n.Float64.(dense[float64])
		switch {
		case isFlatten:
			continue
		case isDense:
			after = append(after, nil)
		case n.activation.Kind != "" && after != nil:
			last := len(after) - 1
			after[last] = append(after[last], n.activation)
		default:
			return nil
		}
	}
	endsWithDense := after != nil && after[len(after)-1] == nil
	if !endsWithDense {
		return nil
	}
	return after
}

// BatchNorms lists the batch norms, each with the layer that it can be folded into.
func (g *Graph) BatchNorms() []nn.BatchNorm {
	var norms []nn.BatchNorm
	readers := readersOf(g.nodes)
	for _, n := range g.nodes {
		if n.coupling == never {
			continue
		}
		norm := nn.BatchNorm{Name: n.name, Epsilon: normEpsilon}
		input := n.inputs[0]
		if n.coupling == inTraining && input.linear != nil && readers[input.index] == 1 {
			norm.After = input.name
		}
		norms = append(norms, norm)
	}
	return norms
}
