package convnet

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A network's state is the list of weights, with each convolution's as the matrix that window describes.
type network[T linalg.Float] struct {
	Architecture
	*graph
	loss  nn.Loss
	start []T
}

// New returns the network with the given initial weights. Its cell must be connected.
func New[T linalg.Float](a Architecture, loss nn.Loss, weights []float64) nn.Network[T] {
	n := &network[T]{Architecture: a, graph: a.graph(), loss: loss}
	n.start = n.State(weights)
	return n
}

func (n *network[T]) State(weights []float64) []T {
	state := linalg.Convert[T](weights)
	n.eachTap(func(listed, held int) { state[held] = T(weights[listed]) })
	return state
}

func (n *network[T]) Trainable() int { return n.size }

// eachTap pairs the place of each convolution weight in PyTorch's order with its place in a state.
func (n *network[T]) eachTap(visit func(listed, held int)) {
	for _, p := range n.parameters {
		if len(p.Shape) < 4 {
			continue
		}
		outs, ins, taps, listed := p.Shape[0], p.Shape[1], p.Shape[2]*p.Shape[3], p.offset
		for out := range outs {
			for in := range ins {
				for tap := range taps {
					visit(listed, p.offset+(tap*ins+in)*outs+out)
					listed++
				}
			}
		}
	}
}

func (n *network[T]) Weights(_ linalg.Parallel, state []T) []T {
	weights := slices.Clone(state)
	n.eachTap(func(listed, held int) { weights[listed] = state[held] })
	return weights
}

func (n *network[T]) Start() []T { return n.start }

func (n *network[T]) Footprint(rows int) nn.Footprint {
	perImage := 4 * n.maps[1].size() // for the signals
	for _, o := range n.ops {
		if o.opens {
			perImage += n.maps[o.to].size()
		}
		if o.norm >= 0 {
			perImage += n.maps[o.to].size()
		}
	}
	work := max(rows, scoringBatch/4)*perImage + (probeShares+3)*n.size
	return nn.Footprint{State: linalg.Bytes[T](n.size), Gradient: linalg.Bytes[T](work)}
}

func (n *network[T]) On(_ linalg.Parallel, examples data.Examples) nn.View[T] {
	return view[T]{n, examples}
}

// prepared is a network in one state.
type prepared[T linalg.Float] struct {
	*network[T]
	state   []T
	filters []filter[T]
	memory  linalg.Scratch[T]
}

func (n *network[T]) prepare(state []T) *prepared[T] {
	p := &prepared[T]{network: n, state: state, filters: make([]filter[T], len(n.ops))}
	for i, o := range n.ops {
		if o.kind == convolve {
			p.filters[i] = newFilter(&p.memory, o, state)
		}
	}
	return p
}
