package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// groupRows is how many rows one thread takes at a time. Each group has sums of its own, which are then added in
// order, so that threads never change a result. A batch of 64 so feeds four threads, and adding up costs little.
const groupRows = 16

// groupCount is how many groups some rows make.
func groupCount(rows int) int { return (rows + groupRows - 1) / groupRows }

// A rowGroup does a pass's work on some consecutive rows. The first also runs the phases that take all the rows.
type rowGroup[T linalg.Float] struct {
	*pass[T]
	local       []heldMatrix[T]  // for each local buffer
	gradients   []accumulator[T] // for each node
	channelSums []float64        // that a coupled layer is adding to
	call        Call[T]          // is reused, so that no task allocates one

	callMemory, rowMemory, phaseMemory linalg.Scratch[T] // Each lasts as long as its name says.
}

func (p *pass[T]) newGroup() *rowGroup[T] {
	return &rowGroup[T]{
		pass:      p,
		local:     make([]heldMatrix[T], len(p.buffers)),
		gradients: make([]accumulator[T], len(p.nodes)),
	}
}

// runTasks takes rows [from, to) through a phase.
func (g *rowGroup[T]) runTasks(ph *phase, par linalg.Parallel, from, to int) {
	c := &g.call
	c.Par = par
	c.First = from
	for _, t := range ph.tasks {
		for _, id := range t.allocate {
			g.local[id].allocate(to-from, g.buffers[id].size)
		}
		g.view(&c.X, t.x, from, to)
		g.view(&c.Base, t.base, from, to)
		g.view(&c.Y, t.y, from, to)
		g.view(&c.Memo, t.memo, from, to)
		g.view(&c.DY, t.dy, from, to)
		g.view(&c.DX, t.dx, from, to)
		c.Scratch = &g.callMemory
		c.gradient = nil
		g.runTask(t, c)
		g.callMemory.Release()
		for _, id := range t.free {
			g.local[id].memory.Release()
		}
	}
}

// view points m at rows [from, to) of a buffer. It sets the fields one by one, since copying a matrix for each
// operand of each task of each row shows in small networks.
func (g *rowGroup[T]) view(m *linalg.Matrix[T], id bufferID, from, to int) {
	size := g.buffers[id].size
	m.Rows, m.Cols, m.Stride = to-from, size, size
	switch {
	case id == noBuffer:
		m.Rows, m.Data = 0, nil
	case g.buffers[id].local:
		m.Data = g.local[id].Data
	default:
		m.Data = g.batchWide[id].Data[from*size : to*size]
	}
}

func (g *rowGroup[T]) runTask(t *task, c *Call[T]) {
	n := t.node
	if n != nil {
		c.Weights = weightsOf(n, g.state)
		c.Buffers = buffersOf(n, g.state)
	}
	switch t.action {
	case read:
		readRow(c.Scratch, g.batch, c.First, n.Out, c.Y.Data)
	case add:
		linalg.Add(c.Y.Data, c.X.Data, c.Base.Data)
	case score:
		if g.outputs.Rows > 0 {
			g.outputs.CopyFrom(c.X)
		} else {
			nn.Apply(g.loss, g.batch, c.X, c.DX, g.fit)
		}
	case forward:
		g.layer(n).Forward(c)
	case backward:
		g.backward(n, c)
	case sumForward:
		g.coupled[n.index].SumForward(c, g.openChannelSums(n))
	case sumBackward:
		g.coupled[n.index].SumBackward(c, g.openChannelSums(n))
	case finishForward:
		c.Scratch = &g.batchMemory
		g.coupled[n.index].FinishForward(c, g.reduceChannelSums(), g.batch.Len(), buffersOf(n, g.gradientSum))
	case finishBackward:
		c.Scratch = &g.batchMemory
		c.gradient = &accumulator[T]{sum: g.callMemory.Vector(n.weights.size())}
		g.coupled[n.index].FinishBackward(c, g.reduceChannelSums())
		g.deliver(n, c.First, c.gradient.sum)
	}
}

func (g *rowGroup[T]) layer(n *node) Layer[T] {
	if g.couples[n.index] {
		return g.coupled[n.index]
	}
	return g.layers[n.index]
}

// openChannelSums returns the group's two sums for each of a node's channels, which are zeros at first.
func (g *rowGroup[T]) openChannelSums(n *node) []float64 {
	if len(g.channelSums) == 0 {
		size := 2 * n.Out.Channels
		g.channelSums = slices.Grow(g.channelSums, size)[:size]
		clear(g.channelSums)
	}
	return g.channelSums
}

// backward calls a layer with the right place for its weights' gradient.
func (g *rowGroup[T]) backward(n *node, c *Call[T]) {
	layer := g.layer(n)
	asFactors, isFactored := layer.(factored[T])
	switch {
	case !n.hasWeights() || g.couples[n.index]:
		// There is no gradient in the weights, or FinishBackward has delivered it.
	case isFactored:
		if g.observer != nil {
			g.observer.Factors(n, c.X, c.DY, asFactors.bias())
		}
		if g.gradientSum != nil { // Flat rows come all at once, so no other thread writes here.
			c.gradient = &accumulator[T]{sum: weightsOf(n, g.gradientSum), started: true}
		}
	case g.observer != nil:
		g.backwardByRow(n, layer, c)
		return
	default:
		c.gradient = &g.gradients[n.index]
		if c.gradient.sum == nil {
			c.gradient.sum = g.phaseMemory.Vector(g.sumSize(n))
		}
	}
	layer.Backward(c)
}

// backwardByRow calls a layer on one row at a time, and delivers each row's own gradient.
func (g *rowGroup[T]) backwardByRow(n *node, layer Layer[T], c *Call[T]) {
	all := *c
	sum := g.rowMemory.Vector(g.sumSize(n))
	defer g.rowMemory.Release()
	for i := range all.DY.Rows {
		c.X = oneRow(all.X, i)
		c.Y = oneRow(all.Y, i)
		c.Memo = oneRow(all.Memo, i)
		c.DY = oneRow(all.DY, i)
		c.DX = oneRow(all.DX, i)
		c.gradient = &accumulator[T]{sum: sum}
		layer.Backward(c)
		g.deliver(n, all.First+i, g.finish(n, c.DWeights()))
		g.callMemory.Release()
	}
}

// readRow writes one example to x. The data holds an image plane by plane, and a graph pixel by pixel.
func readRow[T linalg.Float](scratch *linalg.Scratch[T], examples data.Examples, row int, s Shape, x []T) {
	if s.Flat || s.Channels == 1 {
		data.Read(examples, row, 1, x)
		return
	}
	planes := scratch.Vector(s.Size())
	data.Read(examples, row, 1, planes)
	transpose(x, planes, s.Channels, s.pixels())
}
