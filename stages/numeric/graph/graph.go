// Package graph makes networks out of layers.
// Start at Graph, and then read Layer and one layer's file, such as dense.go.
//
// A graph is compiled into a program (program.go), which a pass runs on some rows (pass.go).
package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Graph is built from its Input, one layer at a time, and ends with Finish.
// The first mistake is kept for Finish to report, so that the calls between need no checks.
type Graph struct {
	// nodes holds the input and then each layer. After Finish, it holds only those that the output depends on.
	nodes  []*node
	arrays []*placed
	err    error

	trainable, size int // the lengths of a state's trainable part and of all of it
}

// A Value is what a layer gives, for each row.
type Value struct {
	Shape
	node *node
}

// An Op is a layer as it joins a graph.
type Op struct {
	// Float32 and Float64 are the layer in each precision.
	Float32 Layer[float32]
	Float64 Layer[float64]
	Out     Shape
	// Weights are trained, and Buffers are not.
	Weights, Buffers []Array

	// BackwardReadsX and BackwardReadsY keep the layer's input and output until Backward.
	BackwardReadsX, BackwardReadsY bool
	// Memo is how many numbers Forward leaves for Backward, for each row.
	Memo int
	// Kinked says that the gradient jumps somewhere.
	Kinked bool
	// Form says what kind of function the layer is.
	Form Form
	// AddsBase says that Forward adds Base to Y, if there is one. The layer can then do the work of a Sum after it.
	AddsBase bool

	// coupling says when the rows of a batch affect each other. The layer is then a coupler.
	coupling coupling
	// linear describes a layer of a chain, and link says what a layer between them is to it.
	linear *nn.Linear
	link   link
	// activation is set if the layer is one.
	activation nn.Activation
	// absorbReLU has the layer do the work of a ReLU before it, which saves a pass over memory. It may be nil.
	absorbReLU func()
}

func (op *Op) isActivation() bool { return op.activation.Kind != "" }
func (op *Op) isReLU() bool       { return op.activation.Kind == nn.ReLU }

type coupling int

const (
	never coupling = iota
	inTraining
	always
)

type link int

const (
	breaksChain link = iota
	keepsChain
	contracts // it also passes through zero, with a slope of at most 1
)

// A node is an op in its place. A second input is added to what the layer makes of the first.
// A node without a layer is the sum of its inputs or, with none, the graph's input.
type node struct {
	Op
	name             string
	inputs           []*node
	weights, buffers span // in a state
	listed           int  // where its first array lies in a list of weights
	index            int  // in Graph.nodes
}

func (n *node) isSum() bool { return n.Float64 == nil && len(n.inputs) > 0 }

// A span is a range of a state.
type span struct{ from, to int }

func (s span) size() int { return s.to - s.from }

// New starts a graph whose rows have the given shape.
func New(input Shape) *Graph { return &Graph{nodes: []*node{{Op: Op{Out: input}}}} }

// Input is the rows themselves.
func (g *Graph) Input() Value { return Value{g.nodes[0].Out, g.nodes[0]} }

// mostNumbers limits a row's value and an array of weights, well before any count of them overflows.
const mostNumbers = 1 << 31

// Add applies a layer to x. Its arrays are named name.weight and so on.
func (g *Graph) Add(name string, x Value, op Op) Value {
	if g.err != nil {
		return x
	}
	if op.Float32 == nil || op.Float64 == nil {
		return g.Refuse(x, "an op needs its layer in both precisions")
	}
	if op.Out.Size() > mostNumbers {
		return g.Refuse(x, "it would give %v for each row, which is too large", op.Out)
	}
	n := &node{Op: op, name: name, inputs: []*node{x.node}}
	g.place(name, n)
	g.nodes = append(g.nodes, n)
	return Value{op.Out, n}
}

// Sum adds two values of one shape.
func (g *Graph) Sum(a, b Value) Value {
	shape, ok := a.merge(b.Shape)
	if !ok {
		return g.Refuse(a, "it adds %v to %v", a.Shape, b.Shape)
	}
	n := &node{Op: Op{Out: shape}, inputs: []*node{a.node, b.node}}
	g.nodes = append(g.nodes, n)
	return Value{shape, n}
}

// Identity is x as a value of its own, whose readers' gradients are summed before they join those of x.
func (g *Graph) Identity(x Value) Value {
	n := &node{Op: Op{Out: x.Shape, link: contracts}, inputs: []*node{x.node}}
	g.nodes = append(g.nodes, n)
	return Value{x.Shape, n}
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

// Finish makes y the output, which must be so many numbers. Zero means that the count is not known yet.
func (g *Graph) Finish(y Value, outputs int) error {
	if g.err != nil {
		return g.err
	}
	if !y.Fits(Flat(outputs)) {
		return fmt.Errorf("it gives %v, but the loss needs %v", y.Shape, Flat(outputs))
	}
	g.keepAncestors(y.node)
	if !slices.ContainsFunc(g.nodes, func(n *node) bool { return len(n.Weights) > 0 }) {
		return errors.New("no layer has weights")
	}
	g.fuse()
	g.keepAncestors(y.node)
	g.placeBuffers()
	return nil
}

// keepAncestors drops the layers that no output depends on. Their weights stay, with a gradient of zero.
func (g *Graph) keepAncestors(outputs ...*node) {
	needed := map[*node]bool{g.nodes[0]: true}
	for _, output := range outputs {
		needed[output] = true
	}
	for _, n := range slices.Backward(g.nodes) {
		for _, input := range n.inputs {
			needed[input] = needed[input] || needed[n]
		}
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return !needed[n] })
	for i, n := range g.nodes {
		n.index = i
	}
}

// readersOf counts, for each node, how often its value is an input.
func readersOf(nodes []*node) []int {
	readers := make([]int, len(nodes))
	for _, n := range nodes {
		for _, input := range n.inputs {
			readers[input.index]++
		}
	}
	return readers
}

// fuse moves a ReLU into the layer after it, and a Sum into the layer before it, where no
// other needs the value between.
func (g *Graph) fuse() {
	readers := readersOf(g.nodes)
	for _, n := range g.nodes {
		if n.absorbReLU != nil && n.inputs[0].isReLU() && readers[n.inputs[0].index] == 1 {
			n.absorbReLU()
			n.inputs, n.Kinked = n.inputs[0].inputs, true
		}
		if !n.isSum() || len(n.inputs) < 2 {
			continue
		}
		for i, term := range n.inputs {
			if term.AddsBase && len(term.inputs) == 1 && readers[term.index] == 1 && term.index == n.index-1 {
				base, index := n.inputs[1-i], n.index
				*n = *term
				n.inputs, n.index = []*node{term.inputs[0], base}, index
				break
			}
		}
	}
}

// output is the last node of a finished graph.
func (g *Graph) output() *node { return g.nodes[len(g.nodes)-1] }
