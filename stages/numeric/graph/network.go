package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A network's state is the trainable arrays and then the buffers, each with its axes as its layer holds them.
type network[T linalg.Float] struct {
	*Graph
	loss  nn.Loss
	start []T
	// These only score, give gradients as the network is scored, and give them for a step of training.
	scoring, differentiating, training *program
}

// NewNetwork returns the network of a finished graph, with a list of initial weights.
func NewNetwork[T linalg.Float](g *Graph, loss nn.Loss, weights []float64) nn.Network[T] {
	n := &network[T]{
		Graph: g, loss: loss,
		scoring:         compile(g, mode{}),
		differentiating: compile(g, mode{back: true}),
		training:        compile(g, mode{back: true, training: true}),
	}
	n.start = n.State(weights)
	return n
}

func (n *network[T]) Start() []T     { return n.start }
func (n *network[T]) Trainable() int { return n.trainable }

func (n *network[T]) State(weights []float64) []T {
	state := make([]T, n.size)
	n.eachRun(func(held, listed, step, count int) {
		for i := range count {
			state[held+i] = T(weights[listed+i*step])
		}
	})
	return state
}

func (n *network[T]) Weights(_ linalg.Parallel, state []T) []T {
	weights := make([]T, n.size)
	n.eachRun(func(held, listed, step, count int) {
		for i := range count {
			weights[listed+i*step] = state[held+i]
		}
	})
	return weights
}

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

func (n *network[T]) Footprint(rows int) nn.Footprint {
	batch := min(rows, n.gradientRows())
	if n.TwoModes() {
		batch = rows
	}
	groups, largestSum := (batch+groupRows-1)/groupRows, 0
	for _, ph := range n.training.phases {
		sum := 0
		for _, t := range ph.tasks {
			if ph.byRow && t.action == backward {
				sum += 2 * t.node.weights.size() // Winograd's form is twice as long
			}
		}
		largestSum = max(largestSum, sum)
	}
	// The packed weights take up to four states, and Norms has one for each share.
	shares := min(rows, normShares)
	step := batch*n.training.peak + groups*(2*n.training.rowPeak+largestSum)
	pieces := shares * (min(rows/shares+1, n.pieceRows())*n.differentiating.peak + 2*n.differentiating.rowPeak)
	if !n.HasKernels() {
		pieces = nn.ScoringBatch * n.scoring.peak
	}
	size := nn.Footprint{State: linalg.Bytes[T](n.size), Gradient: linalg.Bytes[T](max(step, pieces) + (shares+4)*n.size)}
	if n.HasKernels() {
		layout := newTangentLayout(n)
		size.Kernel = linalg.Bytes[T](min(rows, 2*layout.blockRows)*layout.width + pieces + 4*n.size)
	}
	return size
}

// pieceRows is how many rows one thread takes through the whole graph at once: enough for
// the products of dense layers, and few enough for what is held to stay near the cache.
func (n *network[T]) pieceRows() int {
	const numbers, fewest, most = 1 << 18, 2, 16
	return groupRows * min(max(numbers/n.differentiating.peak/groupRows, fewest), most)
}

// gradientRows is how many rows all the threads take together, where a gradient can be summed in pieces.
func (n *network[T]) gradientRows() int { return 4 * n.pieceRows() }

// prepared is a network in one state, ready for one program.
type prepared[T linalg.Float] struct {
	*program
	nodes  []*node
	loss   nn.Loss
	state  []T
	layers []Layer[T]
	kept   []linalg.Scratch[T]
}

func (n *network[T]) prepare(par linalg.Parallel, program *program, state []T) *prepared[T] {
	p := &prepared[T]{program: program, nodes: n.nodes, loss: n.loss, state: state}
	p.layers, p.kept = make([]Layer[T], len(n.nodes)), make([]linalg.Scratch[T], len(n.nodes))
	var busy []*node
	for i, at := range n.nodes {
		p.layers[i] = layerOf[T](at)
		if _, ok := p.layers[i].(preparer[T]); ok && !program.couples[i] {
			busy = append(busy, at)
		}
	}
	par.For(len(busy), func(i int) {
		at := busy[i]
		weights, buffers := state[at.weights.from:at.weights.to], state[at.buffers.from:at.buffers.to]
		layer := p.layers[at.index].(preparer[T])
		p.layers[at.index] = layer.Prepare(&p.kept[at.index], weights, buffers, program.wantsDX[at.index])
	})
	return p
}

func (p *prepared[T]) release() {
	for i := range p.kept {
		p.kept[i].Release()
	}
}

// layerOf returns a node's layer in one precision, or nil if it has none.
func layerOf[T linalg.Float](n *node) Layer[T] {
	if layer, ok := n.Float32.(Layer[T]); ok {
		return layer
	}
	layer, _ := n.Float64.(Layer[T])
	return layer
}
