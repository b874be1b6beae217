// Package graph makes networks out of layers.
//
// Start at Graph, which is built one layer at a time. To write a layer, read Layer, Op and one layer's file, such as
// dense.go. To see how a network runs, follow this order:
//
//   - network.go turns a finished graph into an nn.Network, and view.go answers its questions about some examples.
//   - program.go compiles the graph into tasks on buffers, and memory.go plans when each buffer lives.
//   - pass.go runs a program on a batch, which it hands to threads as groups of rows (rowgroup.go).
//   - norms.go and kernel.go look at each row's own gradient during a pass.
//   - hessian.go records rows on a tape (tape.go) in place of a pass, and follows directions along that (direction.go).
//   - blocks.go cuts a graph into stretches, and ports.go runs one of those by itself.
//
// Weights come in two layouts. A list of weights is PyTorch's state_dict, one array after another.
// A state has the trainable arrays and then the buffers, each with its axes in the order that its layer prefers.
package graph

import (
	"errors"
	"fmt"
	"slices"
)

// A Graph is built from its Input, one layer at a time, and ends with Finish.
// The first mistake is kept for Finish to report, so that the calls between need no checks.
type Graph struct {
	// nodes holds the input and then each layer. After Finish, it holds only those that the output depends on.
	nodes  []*node
	arrays []*placedArray
	err    error

	trainable int // the length of a state's trainable part
	size      int // the length of a state, and of a list of weights
}

// A Value is what a layer gives, for each row.
type Value struct {
	Shape
	node *node
}

// A node is an Op in its place in a graph. A second input is added to what the layer makes of the first.
// A node without a layer is the sum of its inputs or, if it has none, the graph's input.
type node struct {
	Op
	name             string
	inputs           []*node
	weights, buffers stateRange
	listOffset       int // of its first array, in a list of weights
	index            int // in Graph.nodes
}

func (n *node) isSum() bool { return n.Float64 == nil && len(n.inputs) > 0 }

// isIdentity reports whether the node is a sum of one term.
func (n *node) isIdentity() bool { return n.isSum() && len(n.inputs) == 1 }

func (n *node) hasWeights() bool { return len(n.Weights) > 0 }

// onImages reports whether the node takes or gives an image.
func (n *node) onImages() bool {
	takesImage := len(n.inputs) > 0 && !n.inputs[0].Out.Flat
	return takesImage || !n.Out.Flat
}

// addends returns the inputs that are added to what the node's layer gives.
func (n *node) addends() []*node {
	if n.isSum() || len(n.inputs) == 0 {
		return n.inputs
	}
	return n.inputs[1:]
}

// New starts a graph whose rows have the given shape.
func New(input Shape) *Graph {
	g := &Graph{}
	g.attach(Op{Out: input})
	return g
}

// attach appends a node, with no check and no arrays.
func (g *Graph) attach(op Op, inputs ...*node) *node {
	n := &node{Op: op, inputs: inputs}
	g.nodes = append(g.nodes, n)
	return n
}

// Input is the rows themselves.
func (g *Graph) Input() Value { return g.nodes[0].value() }

func (n *node) value() Value { return Value{n.Out, n} }

// output is the last node of a finished graph.
func (g *Graph) output() *node { return g.nodes[len(g.nodes)-1] }

// mostNumbers limits a row's value and an array of weights, well before any count of them overflows.
const mostNumbers = 1 << 31

// Add applies a layer to x. Its arrays are named name.weight and so on.
func (g *Graph) Add(name string, x Value, op Op) Value {
	if g.err != nil {
		return x
	}
	if op.Float32 == nil || op.Float64 == nil {
		return g.Refuse(x, "an Op needs its layer in both precisions")
	}
	if op.Out.Size() > mostNumbers {
		return g.Refuse(x, "it would give %v for each row, which is too large", op.Out)
	}
	n := g.attach(op, x.node)
	n.name = name
	g.placeArrays(n)
	return n.value()
}

// Sum adds two values of one shape.
func (g *Graph) Sum(a, b Value) Value {
	shape, same := a.merge(b.Shape)
	if !same {
		return g.Refuse(a, "it adds %v to %v", a.Shape, b.Shape)
	}
	return g.attach(Op{Out: shape}, a.node, b.node).value()
}

// Identity is x as a value of its own, whose readers' gradients are summed before they join those of x.
// It changes only the rounding.
func (g *Graph) Identity(x Value) Value {
	return g.attach(Op{Out: x.Shape, role: contractive}, x.node).value()
}

// Refuse records why a layer cannot be applied to x, and returns x.
func (g *Graph) Refuse(x Value, format string, args ...any) Value {
	if g.err == nil {
		g.err = fmt.Errorf(format, args...)
	}
	return x
}

// Err returns the first mistake so far.
func (g *Graph) Err() error { return g.err }

// Finish makes y the output, which must be flat and as wide as outputs. Zero means that the width is not known yet.
func (g *Graph) Finish(y Value, outputs int) error {
	if g.err != nil {
		return g.err
	}
	if !y.Fits(Flat(outputs)) {
		return fmt.Errorf("it gives %v, but the loss needs %v", y.Shape, Flat(outputs))
	}
	g.keepAncestors(y.node)
	if !slices.ContainsFunc(g.nodes, (*node).hasWeights) {
		return errors.New("no layer has weights")
	}
	g.fuse()
	g.keepAncestors(y.node)
	g.placeBuffers()
	return nil
}
