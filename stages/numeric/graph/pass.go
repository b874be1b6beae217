package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// groupRows is how many rows one thread takes at a time. Each group has sums of its own,
// which are then added in order, so that threads never change a result.
const groupRows = 16

// A pass runs a program on one batch after another.
type pass[T linalg.Float] struct {
	*prepared[T]
	par linalg.Parallel
	// sum is a state, or nil. The rows' gradients are added to it, and a step's new buffers are written to it.
	sum []T
	// watcher is shown each row's gradient, if it is not nil. The pass then has no threads.
	watcher watcher[T]

	batch   data.Examples
	fit     nn.Fit
	coupled []coupled[T] // for each node
	shared  []stack[T]   // for each buffer that is not local
	groups  []*group[T]
	memory  linalg.Scratch[T] // lasts for the batch
}

// A watcher sees the gradients of a batch's rows, layer by layer.
type watcher[T linalg.Float] interface {
	// gradient gets one row's.
	gradient(n *node, row int, gradient []T)
	// factors gets those of all the rows, for a factored layer.
	factors(n *node, x, dy linalg.Matrix[T], bias T)
}

// A stack is a buffer's memory.
type stack[T linalg.Float] struct {
	linalg.Matrix[T]
	memory linalg.Scratch[T]
}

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

func (p *prepared[T]) newPass(par linalg.Parallel, sum []T) *pass[T] {
	return &pass[T]{
		prepared: p, par: par, sum: sum,
		coupled: make([]coupled[T], len(p.nodes)), shared: make([]stack[T], len(p.buffers)),
	}
}

// run fills in the batch's part of a fit.
func (p *pass[T]) run(batch data.Examples, fit nn.Fit) {
	defer p.memory.Release()
	p.batch, p.fit = batch, fit
	for i, couples := range p.couples {
		if couples {
			p.coupled[i] = p.layers[i].(coupler[T]).forBatch()
		}
	}
	for len(p.groups)*groupRows < batch.Len() {
		p.groups = append(p.groups, &group[T]{
			pass: p, local: make([]stack[T], len(p.buffers)), gradients: make([]accumulator[T], len(p.nodes)),
		})
	}
	for _, ph := range p.phases {
		p.runPhase(ph)
	}
}

func (p *pass[T]) runPhase(ph *phase) {
	rows := p.batch.Len()
	for _, id := range ph.born {
		p.shared[id].Matrix = p.shared[id].memory.Matrix(rows, p.buffers[id].size)
	}
	if ph.byRow {
		p.par.Chunks(rows, groupRows, func(from, to int) {
			for row := from; row < to; row++ {
				p.groups[from/groupRows].runTasks(ph, nil, row, row+1)
			}
		})
	} else {
		p.groups[0].runTasks(ph, p.par, 0, rows)
	}
	for _, t := range ph.tasks {
		if t.action == backward {
			p.collect(t.node)
		}
	}
	for _, g := range p.groups {
		g.phased.Release()
	}
	for _, id := range ph.dead {
		p.shared[id].memory.Release()
	}
}

// collect adds the groups' gradients for a node to the sum.
func (p *pass[T]) collect(n *node) {
	var total []T
	for _, g := range p.groups {
		part := &g.gradients[n.index]
		if total == nil {
			total = part.total()
		} else if part.sum != nil {
			linalg.Add(total, total, part.total())
		}
		*part = accumulator[T]{}
	}
	if total != nil {
		p.deposit(n, p.finish(n, total))
	}
}

func (p *pass[T]) deposit(n *node, gradient []T) {
	sum := p.sum[n.weights.from:n.weights.to]
	linalg.Add(sum, sum, gradient)
}

func (p *pass[T]) finish(n *node, sum []T) []T {
	if f, ok := p.layers[n.index].(finisher[T]); ok {
		return f.finish(sum)
	}
	return sum
}

func (p *pass[T]) sumSize(n *node) int {
	if f, ok := p.layers[n.index].(finisher[T]); ok {
		return f.sumSize()
	}
	return n.weights.size()
}

// total adds up what the groups have gathered, and leaves them empty.
func (p *pass[T]) total() []float64 {
	total := p.groups[0].sums
	for _, g := range p.groups[1:] {
		linalg.Add(total[:len(g.sums)], total, g.sums)
		g.sums = g.sums[:0]
	}
	p.groups[0].sums = total[:0]
	return total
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
		nn.Apply(g.loss, g.batch, c.X, c.DX, g.fit)
	case forward:
		g.layer(n).Forward(c)
	case backward:
		g.backward(t, c, first)
	case gather:
		g.coupled[n.index].gather(c, g.channelSums(n))
	case gatherBack:
		g.coupled[n.index].gatherBack(c, g.channelSums(n))
	case settle:
		var next []T
		if g.sum != nil {
			next = g.sum[n.buffers.from:n.buffers.to]
		}
		c.Scratch = &g.memory
		g.coupled[n.index].settle(c, g.total(), g.batch.Len(), next)
	case settleBack:
		c.Scratch, c.gradient = &g.memory, &accumulator[T]{sum: g.scratch.Vector(n.weights.size())}
		g.coupled[n.index].settleBack(c, g.total())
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
			g.watcher.factors(n, c.X, c.DY, asFactors.bias())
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

// deliver hands over a finished gradient. A coupled layer is watched only in a batch of one row.
func (p *pass[T]) deliver(n *node, row int, gradient []T) {
	if p.watcher != nil {
		p.watcher.gradient(n, row, gradient)
	}
	if p.sum != nil {
		p.deposit(n, gradient)
	}
}

// readRow writes one example to Y. The data holds an image plane by plane.
func readRow[T linalg.Float](c *Call[T], s Shape, examples data.Examples, row int) {
	if s.Flat || s.Channels == 1 {
		data.Read(examples, row, 1, c.Y.Data)
		return
	}
	planes := c.Scratch.Matrix(s.Channels, s.pixels())
	data.Read(examples, row, 1, planes.Data)
	linalg.Shape(c.Y.Data, s.pixels(), s.Channels).CopyFrom(planes.T())
}
