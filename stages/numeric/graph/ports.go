package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Signals are what goes through a block, with a row for each of a batch.
type Signals[T linalg.Float] struct {
	// X is read, and Y is written.
	X, Y linalg.Matrix[T]
	// DY is sent back, and DX is written. If they have no rows, the block only runs forwards.
	DY, DX linalg.Matrix[T]
	// Gradient is a state, to which the way back adds the gradients of the weights that are not frozen.
	Gradient []T
	// AtSite is shown each row's value at each of the block's sites, from several goroutines.
	AtSite func(site, row int, value []T)
}

// Run takes a batch through a block, and perhaps back. Batch norm uses the batch's statistics.
func Run[T linalg.Float](par linalg.Parallel, b *Block, state []T, s Signals[T]) {
	// A program reads examples and applies a loss. Here those are zeros outside the ports, and affect nothing.
	rows := s.X.Rows
	blank := data.Examples{
		Inputs: &data.Inputs{Width: 1, Numbers: []float64{0}}, Rows: make([]int, rows), Targets: make([]float64, rows),
	}
	program := compile(b.graph, mode{back: s.DY.Rows > 0, training: true})
	p := (&network[T]{Graph: b.graph, loss: nn.Squared}).prepare(par, program, state)
	defer p.release()

	p.layers[b.source.index] = port[T]{
		forward:  func(c *Call[T]) { copy(c.Y.Data, rowsFrom(s.X, c.First)) },
		backward: func(c *Call[T]) { copy(rowsFrom(s.DX, c.First), c.DY.Data) },
	}
	p.layers[b.sink.index] = port[T]{
		forward: func(c *Call[T]) {
			copy(rowsFrom(s.Y, c.First), c.X.Data)
			clear(c.Y.Data)
		},
		backward: func(c *Call[T]) { copy(c.DX.Data, rowsFrom(s.DY, c.First)) },
	}
	for site, spy := range b.spies {
		p.layers[spy.index] = port[T]{forward: func(c *Call[T]) {
			for i := range c.X.Rows {
				s.AtSite(site, c.First+i, c.X.Row(i))
			}
		}}
	}
	if math.IsInf(b.ShortestPath, 1) { // No gradient will reach the source.
		clear(s.DX.Data)
	}
	p.newPass(par, s.Gradient).run(blank, nn.NewFit(rows))
}

// Numbers estimates how many a Run forwards and back holds at once, besides its signals and its state.
func (b *Block) Numbers(rows int) int {
	program := compile(b.graph, mode{back: true, training: true})
	groups := (rows + groupRows - 1) / groupRows
	return rows*program.peak + 2*groups*program.rowPeak
}

// rowsFrom returns a matrix's numbers from some row on.
func rowsFrom[T linalg.Float](m linalg.Matrix[T], row int) []T { return m.Data[row*m.Cols:] }

// A port is a layer through which signals enter or leave a block. Run gives it its functions.
type port[T linalg.Float] struct{ forward, backward func(c *Call[T]) }

func (p port[T]) Forward(c *Call[T])  { p.forward(c) }
func (p port[T]) Backward(c *Call[T]) { p.backward(c) }

func portOp(out Shape) Op {
	return Op{Float32: port[float32]{}, Float64: port[float64]{}, Out: out}
}

// sourceOp has an empty array of weights, since a program sends gradients back only as far as weights lie.
func sourceOp(out Shape) Op {
	op := portOp(out)
	op.Weights = []Array{Constant("", []int{0}, 0)}
	return op
}
