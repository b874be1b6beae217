package graph

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A BlockEnd marks the value that one block hands to the next, while a graph is being built.
type BlockEnd struct {
	Value
	nodes int // the count of the graph's nodes so far
}

// EndBlock says that the layers since the last end are a block, whose output is x.
func (g *Graph) EndBlock(x Value) BlockEnd { return BlockEnd{x, len(g.nodes)} }

// Blocks is a graph cut into stretches that are run one at a time, to look at the signals between them.
// Unlike a finished graph, it keeps the layers that the output does not depend on.
type Blocks struct {
	graph *Graph
	// Body holds the stem and then each block, and Head the layers after them. Their weights are frozen.
	Body []*Block
	Head *Block
	// WithoutBatchNorm is the whole network, with the identity in the place of each batch norm.
	WithoutBatchNorm *Block
}

// FinishBlocks takes the place of Finish, for a graph whose output is y.
func (g *Graph) FinishBlocks(ends []BlockEnd, y Value) (*Blocks, error) {
	if g.err != nil {
		return nil, g.err
	}
	g.placeBuffers()
	b := &Blocks{graph: g}
	start, output := BlockEnd{g.Input(), 1}, g.EndBlock(y)
	// This one is not fused. It shares its layers with the others, and would move ReLUs across their ends.
	b.WithoutBatchNorm = g.cut(start, output, dropBatchNorm)
	for _, end := range ends {
		b.Body = append(b.Body, g.cut(start, end, freezeAndWatch).fused())
		start = end
	}
	b.Head = g.cut(start, output, freezeAndWatch).fused()
	return b, nil
}

// freezeAndWatch spares a linear layer the gradient in its weights, and makes a ReLU's input a site.
func freezeAndWatch(b *Block, n *node) {
	if n.linear != nil {
		n.Weights = nil
	}
	if n.isReLU() {
		b.watch(n.inputs[0])
	}
}

func dropBatchNorm(_ *Block, n *node) {
	if n.coupling != never {
		n.Op = Op{Out: n.Out}
	}
}

// Graph has the arrays that a list of weights holds. It is not finished, and so cannot be a network.
func (b *Blocks) Graph() *Graph { return b.graph }

// A LinearLayer describes a dense or convolutional layer.
type LinearLayer struct {
	// From and To are the range of its weights in a list, without its biases.
	From, To int
	// Each of its Outputs for one row is a sum of FanIn products.
	FanIn, Outputs int
}

// LinearLayers lists them in order.
func (b *Blocks) LinearLayers() (layers []LinearLayer) {
	for _, n := range b.graph.nodes {
		if n.linear != nil {
			weight := n.Weights[0]
			layers = append(layers, LinearLayer{
				From: n.listed, To: n.listed + weight.Size(),
				FanIn: weight.Size() / weight.Shape[0], Outputs: n.Out.Size(),
			})
		}
	}
	return layers
}

// StateOf arranges a list of weights as the layers hold them.
func StateOf[T linalg.Float](b *Blocks, weights []float64) []T {
	return (&network[T]{Graph: b.graph}).State(weights)
}

// ListOf reverses StateOf.
func ListOf[T linalg.Float](b *Blocks, state []T) []T {
	return (&network[T]{Graph: b.graph}).Weights(nil, state)
}

// A Block is a stretch of layers with one input and one output. See Run.
type Block struct {
	In, Out Shape
	// Sites lists the values that go into ReLUs.
	Sites []Site
	// ShortestPath is the fewest convolutions and poolings from In to Out, or +Inf if no path leads there.
	ShortestPath float64

	graph        *Graph
	source, sink *node
	spies        []*node // one for each site
}

// A Site is a value of so many numbers, which so many ReLUs read.
type Site struct{ Size, ReLUs int }

// cut copies the layers between two ends, with a change to each, into a graph of their own between two ports.
func (g *Graph) cut(from, to BlockEnd, change func(*Block, *node)) *Block {
	b := &Block{In: from.Shape, Out: to.Shape, graph: New(Flat(1))}
	b.source = b.attach(sourceOp(from.Shape), b.graph.nodes[0])

	// Only a constant, which ignores its input, reads the graph's own from a later block.
	copies := map[*node]*node{g.nodes[0]: b.graph.nodes[0]}
	copies[from.node] = b.source
	fewest := map[*node]float64{b.graph.nodes[0]: math.Inf(1), b.source: 0}
	for _, original := range g.nodes[from.nodes:to.nodes] {
		n := *original
		n.inputs = nil
		before := math.Inf(1)
		for _, input := range original.inputs {
			n.inputs = append(n.inputs, copies[input])
			before = min(before, fewest[copies[input]])
		}
		fewest[&n] = before
		if n.slides() {
			fewest[&n]++
		}
		change(b, &n)
		copies[original] = &n
		b.graph.nodes = append(b.graph.nodes, &n)
	}
	b.ShortestPath = fewest[copies[to.node]]
	b.sink = b.attach(portOp(Flat(1)), copies[to.node])
	b.prune()
	return b
}

// prune drops the layers that no port depends on.
func (b *Block) prune() { b.graph.keepAncestors(append([]*node{b.source, b.sink}, b.spies...)...) }

func (b *Block) fused() *Block {
	b.graph.fuse()
	b.prune()
	return b
}

func (b *Block) attach(op Op, input *node) *node {
	n := &node{Op: op, inputs: []*node{input}}
	b.graph.nodes = append(b.graph.nodes, n)
	return n
}

// watch counts one more ReLU on a value.
func (b *Block) watch(value *node) {
	for value.isSum() && len(value.inputs) == 1 {
		value = value.inputs[0]
	}
	site := slices.IndexFunc(b.spies, func(spy *node) bool { return spy.inputs[0] == value })
	if site < 0 {
		site = len(b.spies)
		b.spies = append(b.spies, b.attach(portOp(Flat(0)), value))
		b.Sites = append(b.Sites, Site{Size: value.Out.Size()})
	}
	b.Sites[site].ReLUs++
}

// A Pooler is a layer that pools pixels.
type Pooler interface{ Pools() }

// Pools implements Pooler.
func (*pooling) Pools() {}

// Pools implements Pooler.
func (globalPool[T]) Pools() {}

// slides reports whether the layer is a convolution or a pooling.
func (n *node) slides() bool {
	_, pools := n.Float64.(Pooler)
	return pools || n.linear != nil && !n.Out.Flat
}
