package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A group is the work on some consecutive rows.
type group[T linalg.Float] struct {
	*pass[T]
	local       []stack[T]       // for each local buffer
	gradients   []accumulator[T] // for each node
	sums        []float64        // that a coupled layer is gathering
	call        Call[T]
	scratch     linalg.Scratch[T] // lasts for a call
	phased      linalg.Scratch[T] // lasts for a phase
	rowGradient linalg.Scratch[T]
}

// runTasks takes rows [from, to) through a phase.
func (g *group[T]) runTasks(ph *phase, par linalg.Parallel, from, to int) {
	rows := func(id int) linalg.Matrix[T] {
		if id == 0 || g.buffers[id].local {
			return g.local[id].Matrix
		}
		all := &g.shared[id]
		return linalg.Shape(all.Data[from*all.Cols:], to-from, all.Cols)
	}
	for _, t := range ph.tasks {
		for _, id := range t.born {
			g.local[id].Matrix = g.local[id].memory.Matrix(to-from, g.buffers[id].size)
		}
		c := &g.call
		c.X, c.Base, c.Y = rows(t.x), rows(t.base), rows(t.y)
		c.Memo, c.DY, c.DX = rows(t.memo), rows(t.dy), rows(t.dx)
		c.Scratch, c.Par, c.gradient = &g.scratch, par, nil
		c.First = from
		g.do(t, c, from)
		g.scratch.Release()
		for _, id := range t.dead {
			g.local[id].memory.Release()
		}
	}
}

// do runs one task, on rows that start at first.
func (g *group[T]) do(t *task, c *Call[T], first int) {
	n := t.node
	if n != nil {
		c.Weights, c.Buffers = g.state[n.weights.from:n.weights.to], g.state[n.buffers.from:n.buffers.to]
	}
	switch t.action {
	case read:
		readRow(c, n.Out, g.batch, first)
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
		g.backward(t, c, first)
	case gather:
		g.coupled[n.index].Gather(c, g.channelSums(n))
	case gatherBack:
		g.coupled[n.index].GatherBack(c, g.channelSums(n))
	case settle:
		var next []T
		if g.sum != nil {
			next = g.sum[n.buffers.from:n.buffers.to]
		}
		c.Scratch = &g.memory
		g.coupled[n.index].Settle(c, g.total(), g.batch.Len(), next)
	case settleBack:
		c.Scratch, c.gradient = &g.memory, &accumulator[T]{sum: g.scratch.Vector(n.weights.size())}
		g.coupled[n.index].SettleBack(c, g.total())
		g.deliver(n, first, c.gradient.sum)
	}
}

func (g *group[T]) layer(n *node) Layer[T] {
	if g.couples[n.index] {
		return g.coupled[n.index]
	}
	return g.layers[n.index]
}

func (g *group[T]) channelSums(n *node) []float64 {
	if len(g.sums) == 0 {
		g.sums = slices.Grow(g.sums, 2*n.Out.Channels)[:2*n.Out.Channels]
		clear(g.sums)
	}
	return g.sums
}

// backward calls a layer with the right place for its weights' gradient.
func (g *group[T]) backward(t *task, c *Call[T], first int) {
	n, layer := t.node, g.layer(t.node)
	asFactors, isFactored := layer.(factored[T])
	switch {
	case len(n.Weights) == 0 || g.couples[n.index]:
	case isFactored:
		if g.watcher != nil {
			g.watcher.Factors(n, c.X, c.DY, asFactors.bias())
		}
		if g.sum != nil { // flat rows come all at once, so no other thread writes here
			c.gradient = &accumulator[T]{sum: g.sum[n.weights.from:n.weights.to], started: true}
		}
	case g.watcher != nil:
		g.backwardByRow(n, layer, c, first)
		return
	default:
		c.gradient = &g.gradients[n.index]
		if c.gradient.sum == nil {
			c.gradient.sum = g.phased.Vector(g.sumSize(n))
		}
	}
	layer.Backward(c)
}

func (g *group[T]) backwardByRow(n *node, layer Layer[T], c *Call[T], first int) {
	x, y, memo, dy, dx := c.X, c.Y, c.Memo, c.DY, c.DX
	sum := g.rowGradient.Vector(g.sumSize(n))
	defer g.rowGradient.Release()
	for i := range dy.Rows {
		c.X, c.Y, c.Memo, c.DY, c.DX = oneRow(x, i), oneRow(y, i), oneRow(memo, i), oneRow(dy, i), oneRow(dx, i)
		c.gradient = &accumulator[T]{sum: sum}
		layer.Backward(c)
		g.deliver(n, first+i, g.finish(n, c.DWeights()))
		g.scratch.Release()
	}
}

func oneRow[T linalg.Float](m linalg.Matrix[T], i int) linalg.Matrix[T] {
	if m.Rows == 0 {
		return m
	}
	return linalg.Shape(m.Row(i), 1, m.Cols)
}

// readRow writes one example to Y. The data holds an image plane by plane.
func readRow[T linalg.Float](c *Call[T], s Shape, examples data.Examples, row int) {
	if s.Flat || s.Channels == 1 {
		data.Read(examples, row, 1, c.Y.Data)
		return
	}
	planes := c.Scratch.Vector(s.Size())
	data.Read(examples, row, 1, planes)
	transpose(c.Y.Data, planes, s.Channels, s.pixels())
}
