package graph

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A BlockEnd marks the value that one block hands to the next, while a graph is being built.
type BlockEnd struct {
	Value
	nodes int // the count of the graph's nodes so far
}

// EndBlock says that the layers since the last end are a block, whose output is x.
func (g *Graph) EndBlock(x Value) BlockEnd { return BlockEnd{x, len(g.nodes)} }

// Blocks is a graph cut into stretches that are run one at a time, to look at the values between them.
// Unlike a finished graph, it keeps the layers that the output does not depend on.
type Blocks struct {
	graph *Graph
	// Body holds the stem and then each block, and Head the layers after them. Their linear layers are frozen.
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
	start := BlockEnd{g.Input(), 1}
	output := g.EndBlock(y)
	// This one is not fused. It has the same layers as the others, and would move ReLUs across their ends.
	b.WithoutBatchNorm = g.cut(start, output, dropBatchNorm)
	for _, end := range ends {
		b.Body = append(b.Body, g.cut(start, end, freezeAndHook).fused())
		start = end
	}
	b.Head = g.cut(start, output, freezeAndHook).fused()
	return b, nil
}

// freezeAndHook spares a linear layer the gradient in its weights, and puts a hook on a ReLU's input.
func freezeAndHook(b *Block, n *node) {
	if n.linear != nil {
		n.Weights = nil
	}
	if n.isReLU() {
		b.hook(n.inputs[0])
	}
}

func dropBatchNorm(_ *Block, n *node) {
	if n.coupling != never {
		n.Op = Op{Out: n.Out}
	}
}

// Graph returns the whole graph, for its arrays. It is not finished, and so cannot be a network.
func (b *Blocks) Graph() *Graph { return b.graph }

// A LinearLayer describes a dense or convolutional layer.
type LinearLayer struct {
	// From and To are the range of its weights in a list, without its biases.
	From, To int
	// Each of its Outputs for one row is a sum of FanIn products.
	FanIn, Outputs int
}

// LinearLayers lists the dense and convolutional layers in order.
func (b *Blocks) LinearLayers() []LinearLayer {
	var layers []LinearLayer
	for _, n := range b.graph.nodes {
		if n.linear == nil {
			continue
		}
		weight := n.Weights[0]
		layers = append(layers, LinearLayer{
			From:    n.listOffset,
			To:      n.listOffset + weight.Size(),
			FanIn:   nn.Entries(weight.Shape[1:]),
			Outputs: n.Out.Size(),
		})
	}
	return layers
}

// A Block is a stretch of layers with one input and one output. RunBlock runs it.
type Block struct {
	In, Out Shape
	// ReLUInputs lists the values that go into its ReLUs.
	ReLUInputs []ReLUInput
	// ShortestPath is the fewest convolutions and poolings from In to Out, or +Inf if no path leads there.
	ShortestPath float64

	graph *Graph
	// These are the ports: where values enter, where they leave, and one for each of ReLUInputs.
	source, sink *node
	hooks        []*node
}

// A ReLUInput is a value that goes into one ReLU or several.
type ReLUInput struct {
	Size  int // for each row
	ReLUs int // that read it
}

// cut copies the layers between two ends into a graph of their own, between two ports. It lets change alter each copy.
func (g *Graph) cut(from, to BlockEnd, change func(*Block, *node)) *Block {
	b := &Block{In: from.Shape, Out: to.Shape, graph: New(Flat(1))}
	blank := b.graph.nodes[0]
	b.source = b.graph.attach(sourceOp(from.Shape), blank)

	// Only a constant, which ignores its input, reads the whole graph's input from a later block.
	copies := map[*node]*node{g.nodes[0]: blank}
	copies[from.node] = b.source
	distance := map[*node]float64{blank: math.Inf(1), b.source: 0} // as ShortestPath counts it
	for _, original := range g.nodes[from.nodes:to.nodes] {
		n := *original
		n.inputs = nil
		shortest := math.Inf(1)
		for _, input := range original.inputs {
			n.inputs = append(n.inputs, copies[input])
			shortest = min(shortest, distance[copies[input]])
		}
		if n.convolvesOrPools() {
			shortest++
		}
		distance[&n] = shortest
		change(b, &n)
		copies[original] = &n
		b.graph.nodes = append(b.graph.nodes, &n)
	}
	b.ShortestPath = distance[copies[to.node]]
	b.sink = b.graph.attach(portOp(Flat(1)), copies[to.node])
	b.prune()
	return b
}

// prune drops the layers that no port depends on.
func (b *Block) prune() {
	ports := append([]*node{b.source, b.sink}, b.hooks...)
	b.graph.keepAncestors(ports...)
}

func (b *Block) fused() *Block {
	b.graph.fuse()
	b.prune()
	return b
}

// hook counts one more ReLU on a value, and gives the value a port if it has none yet.
func (b *Block) hook(value *node) {
	for value.isIdentity() {
		value = value.inputs[0]
	}
	i := slices.IndexFunc(b.hooks, func(hook *node) bool { return hook.inputs[0] == value })
	if i < 0 {
		i = len(b.hooks)
		b.hooks = append(b.hooks, b.graph.attach(portOp(Flat(0)), value))
		b.ReLUInputs = append(b.ReLUInputs, ReLUInput{Size: value.Out.Size()})
	}
	b.ReLUInputs[i].ReLUs++
}

func (n *node) convolvesOrPools() bool {
	convolves := n.linear != nil && !n.Out.Flat
	return convolves || n.Pools
}
