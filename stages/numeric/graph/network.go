package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A network is a finished graph in one precision, with its loss and its initial weights.
type network[T linalg.Float] struct {
	*Graph
	loss  nn.Loss
	start []T

	scoring         *program // goes only forwards
	differentiating *program // gives gradients of the network as it is scored
	training        *program // gives gradients for a step of training
}

// NewNetwork returns the network of a finished graph, with a list of initial weights.
func NewNetwork[T linalg.Float](g *Graph, loss nn.Loss, weights []float64) nn.Network[T] {
	return &network[T]{
		Graph:           g,
		loss:            loss,
		start:           StateOf[T](g, weights),
		scoring:         compile(g, mode{}),
		differentiating: compile(g, mode{back: true}),
		training:        compile(g, mode{back: true, training: true}),
	}
}

func (n *network[T]) Start() []T                               { return n.start }
func (n *network[T]) Trainable() int                           { return n.trainable }
func (n *network[T]) State(weights []float64) []T              { return StateOf[T](n.Graph, weights) }
func (n *network[T]) Weights(_ linalg.Parallel, state []T) []T { return ListOf(n.Graph, state) }

// On returns a view that has just the methods that the layers allow, since callers ask by type assertion.
func (n *network[T]) On(_ linalg.Parallel, examples data.Examples) nn.View[T] {
	v := &view[T]{n, examples}
	switch {
	case !n.HasKernels():
		return v
	case n.TwoModes():
		return stepView[T]{kernelView[T]{v}}
	}
	return kernelView[T]{v}
}

// A piece is the rows that one thread takes through the whole graph at once.
const (
	// pieceNumbers keeps what a piece holds near the second-level cache.
	pieceNumbers = 1 << 18
	// Fewer groups of rows than this would leave the products of dense layers too thin, and more gain nothing.
	fewestPieceGroups, mostPieceGroups = 2, 16
	// gradientPieces is how many pieces a gradient takes in one pass, whose groups the threads then divide.
	gradientPieces = 4
)

// pieceRows is the most rows in a piece.
func (n *network[T]) pieceRows() int {
	groups := pieceNumbers / n.differentiating.peak / groupRows
	return groupRows * min(max(groups, fewestPieceGroups), mostPieceGroups)
}

// gradientRows is the most rows in one pass of a gradient, if that can be summed over several.
func (n *network[T]) gradientRows() int { return gradientPieces * n.pieceRows() }

// A prepared is a network in one state, whose layers are ready for one program.
type prepared[T linalg.Float] struct {
	*program
	nodes []*node
	loss  nn.Loss
	state []T
	// These have an entry for each node.
	layers      []Layer[T]
	layerMemory []linalg.Scratch[T]
}

// prepare readies the layers for a state. The caller releases the result.
func (n *network[T]) prepare(par linalg.Parallel, program *program, state []T) *prepared[T] {
	p := &prepared[T]{
		program:     program,
		nodes:       n.nodes,
		loss:        n.loss,
		state:       state,
		layers:      make([]Layer[T], len(n.nodes)),
		layerMemory: make([]linalg.Scratch[T], len(n.nodes)),
	}
	var preparers []*node
	for i, node := range n.nodes {
		p.layers[i] = layerOf[T](node)
		_, isPreparer := p.layers[i].(preparer[T])
		if isPreparer && !program.couples[i] { // A coupled layer waits for its batch.
			preparers = append(preparers, node)
		}
	}
	par.For(len(preparers), func(i int) { p.prepareLayer(preparers[i]) })
	return p
}

func (p *prepared[T]) prepareLayer(n *node) {
	i := n.index
	layer := p.layers[i].(preparer[T])
	p.layers[i] = layer.Prepare(&p.layerMemory[i], weightsOf(n, p.state), buffersOf(n, p.state), p.wantsDX[i])
}

func (p *prepared[T]) release() {
	for i := range p.layerMemory {
		p.layerMemory[i].Release()
	}
}

// sumSize is the length of the sum that a node's Backward adds its gradients to.
func (p *prepared[T]) sumSize(n *node) int {
	if f, ok := p.layers[n.index].(finisher[T]); ok {
		return f.SumSize()
	}
	return n.weights.size()
}

// finish gives such a sum the layout of the node's weights.
func (p *prepared[T]) finish(n *node, sum []T) []T {
	if f, ok := p.layers[n.index].(finisher[T]); ok {
		return f.Finish(sum)
	}
	return sum
}
