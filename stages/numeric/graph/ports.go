package graph

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A program reads examples and applies a loss, but a block takes and gives any matrices. So a block's graph has ports:
// layers that copy values and gradients in and out. Its examples and its loss are zeros, and affect nothing.

// A BlockCall is what goes through a block. Each matrix has a row for each row of a batch.
type BlockCall[T linalg.Float] struct {
	// X is read, and Y is written.
	X, Y linalg.Matrix[T]
	// DY is sent back, and DX is written. If they have no rows, the block only runs forwards.
	DY, DX linalg.Matrix[T]
	// Gradient is a state, to which the way back adds the gradients of the weights that are not frozen.
	Gradient []T
	// AtReLU is shown each row's value at each of the block's ReLUInputs, from several goroutines.
	AtReLU func(input, row int, value []T)
}

// RunBlock takes a batch through a block, and perhaps back. Batch norm uses the batch's statistics.
func RunBlock[T linalg.Float](par linalg.Parallel, b *Block, state []T, call BlockCall[T]) {
	program := compile(b.graph, mode{back: call.DY.Rows > 0, training: true})
	net := &network[T]{Graph: b.graph, loss: nn.Squared}
	p := net.prepare(par, program, state)
	defer p.release()
	p.connectPorts(b, call)
	if math.IsInf(b.ShortestPath, 1) { // No gradient will reach the source.
		clear(call.DX.Data)
	}
	rows := call.X.Rows
	blank := data.Examples{
		Inputs:  &data.Inputs{Width: 1, Numbers: []float64{0}},
		Rows:    make([]int, rows),
		Targets: make([]float64, rows),
	}
	p.newPass(par, call.Gradient).run(blank, nn.NewFit(rows))
}

// connectPorts gives a block's ports their functions.
func (p *prepared[T]) connectPorts(b *Block, call BlockCall[T]) {
	p.layers[b.source.index] = port[T]{
		forward:  func(c *Call[T]) { copy(c.Y.Data, rowsFrom(call.X, c.First)) },
		backward: func(c *Call[T]) { copy(rowsFrom(call.DX, c.First), c.DY.Data) },
	}
	p.layers[b.sink.index] = port[T]{
		forward: func(c *Call[T]) {
			copy(rowsFrom(call.Y, c.First), c.X.Data)
			clear(c.Y.Data)
		},
		backward: func(c *Call[T]) { copy(c.DX.Data, rowsFrom(call.DY, c.First)) },
	}
	for input, hook := range b.hooks {
		p.layers[hook.index] = port[T]{forward: func(c *Call[T]) {
			for i := range c.X.Rows {
				call.AtReLU(input, c.First+i, c.X.Row(i))
			}
		}}
	}
}

// Numbers estimates how many numbers RunBlock holds at once, forwards and back, besides its call and its state.
func (b *Block) Numbers(rows int) int {
	return compile(b.graph, mode{back: true, training: true}).passNumbers(rows)
}

// rowsFrom returns a matrix's numbers from some row on.
func rowsFrom[T linalg.Float](m linalg.Matrix[T], row int) []T { return m.Data[row*m.Cols:] }

// A port is a layer through which values enter or leave a block.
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
