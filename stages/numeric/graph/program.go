package graph

import "slices"

// A program is a graph's work on some rows, forwards and perhaps back, as a list of tasks on buffers.
//
// The tasks are cut into phases. A phase on images takes one row through all its tasks before the next row starts.
// So a buffer that lives within a phase holds one row and stays in the cache, and the layers are as good as fused.
// The other phases take all the rows at once, which suits the products of dense layers.
type program struct {
	phases  []*phase
	buffers []buffer

	// These have an entry for each node.
	couples       []bool // It sees its whole batch.
	needsGradient []bool // Its value depends on weights.
	wantsDX       []bool // Its Backward must write DX.

	// peak is the most numbers that are held at once for each row of a batch.
	// rowPeak is the most that a thread holds besides, for the one row that it has in hand.
	peak, rowPeak int
}

// A mode says which program to compile.
type mode struct {
	back     bool // It also takes the gradient.
	training bool // It is a step of training, in which batch norm sees its batch.
}

// A phase is consecutive tasks that take their rows in the same way: by row, or all at once.
type phase struct {
	byRow bool
	tasks []*task
	// These list the buffers that are not local, and that come before the phase and go after it.
	allocate, free []bufferID
}

// A task is one action on one node.
type task struct {
	action
	node                     *node
	x, base, y, memo, dy, dx bufferID // as in Call
	phase                    *phase
	// These list the local buffers that come before the task and go after it.
	allocate, free []bufferID
}

type action int

const (
	read  action = iota // Read the examples into y.
	add                 // Add x and base into y.
	score               // Apply the loss to x, and write its gradient to dx.
	// The rest call the method of that name, of the node's layer.
	forward
	backward
	sumForward
	finishForward
	sumBackward
	finishBackward
)

// A compiler holds, for each node, the buffers that it has been given so far.
type compiler struct {
	*program
	values, memos, gradients []bufferID
}

// compile returns the program of a finished graph.
func compile(g *Graph, m mode) *program {
	count := len(g.nodes)
	c := compiler{
		program: &program{
			buffers:       make([]buffer, noBuffer+1),
			couples:       make([]bool, count),
			needsGradient: make([]bool, count),
			wantsDX:       make([]bool, count),
		},
		values:    make([]bufferID, count),
		memos:     make([]bufferID, count),
		gradients: make([]bufferID, count),
	}
	needsGradient := func(n *node) bool { return c.needsGradient[n.index] }
	for i, n := range g.nodes {
		c.couples[i] = n.coupling == always || (n.coupling == inTraining && m.training)
		c.needsGradient[i] = n.hasWeights() || slices.ContainsFunc(n.inputs, needsGradient)
		c.wantsDX[i] = m.back && i > 0 && needsGradient(n.inputs[0])
		if m.back || !n.skipsMemo {
			c.memos[i] = c.newBuffer(n.Memo)
		}
		c.values[i] = c.emitForward(n)
	}
	output := g.output()
	c.gradients[output.index] = c.newBuffer(output.Out.Size())
	c.emit(false, task{action: score, x: c.values[output.index], dx: c.gradients[output.index]})
	if m.back {
		for _, n := range slices.Backward(g.nodes) {
			c.emitGradients(n)
		}
	}
	c.planMemory()
	return c.program
}

// emitForward returns the buffer of the node's value.
func (c compiler) emitForward(n *node) bufferID {
	var inputs [2]bufferID
	for k, input := range n.inputs {
		inputs[k] = c.values[input.index]
	}
	if n.isIdentity() {
		return inputs[0]
	}
	t := task{action: forward, node: n, x: inputs[0], base: inputs[1], memo: c.memos[n.index]}
	t.y = c.newBuffer(n.Out.Size())
	switch {
	case len(n.inputs) == 0:
		t.action = read
	case n.isSum():
		t.action = add
	case c.couples[n.index]:
		c.emit(n.onImages(), task{action: sumForward, node: n, x: t.x})
		c.emit(false, task{action: finishForward, node: n})
	}
	c.emit(n.onImages() || t.action == read, t)
	return t.y
}

// emitGradients carries a node's gradient to its weights and to its inputs.
func (c compiler) emitGradients(n *node) {
	dy := c.gradients[n.index]
	if dy == noBuffer || !c.needsGradient[n.index] {
		return
	}
	for _, addend := range slices.Backward(n.addends()) {
		c.addGradient(addend, dy)
	}
	hasWork := c.wantsDX[n.index] || n.hasWeights()
	if n.isSum() || !hasWork {
		return
	}
	dx := c.emitBackward(n, dy)
	c.addGradient(n.inputs[0], dx)
}

// emitBackward returns the buffer of the gradient in the node's first input, if that is wanted.
func (c compiler) emitBackward(n *node, dy bufferID) bufferID {
	input := n.inputs[0]
	t := task{action: backward, node: n, memo: c.memos[n.index], dy: dy}
	if n.BackwardReadsX {
		t.x = c.values[input.index]
	}
	if n.BackwardReadsY {
		t.y = c.values[n.index]
	}
	if c.wantsDX[n.index] {
		t.dx = c.newBuffer(input.Out.Size())
	}
	if c.couples[n.index] {
		c.emit(n.onImages(), task{action: sumBackward, node: n, x: t.x, dy: dy})
		c.emit(false, task{action: finishBackward, node: n})
	}
	c.emit(n.onImages(), t)
	return t.dx
}

// addGradient adds one more term to a node's gradient, if it needs one.
func (c compiler) addGradient(n *node, term bufferID) {
	if !c.needsGradient[n.index] {
		return
	}
	soFar := c.gradients[n.index]
	if soFar == noBuffer {
		c.gradients[n.index] = term
		return
	}
	sum := c.newBuffer(n.Out.Size())
	c.emit(!n.Out.Flat, task{action: add, x: soFar, base: term, y: sum})
	c.gradients[n.index] = sum
}

// emit appends a task. It starts a new phase if the last one takes its rows in the other way.
func (c compiler) emit(byRow bool, t task) {
	if len(c.phases) == 0 || c.phases[len(c.phases)-1].byRow != byRow {
		c.phases = append(c.phases, &phase{byRow: byRow})
	}
	t.phase = c.phases[len(c.phases)-1]
	t.phase.tasks = append(t.phase.tasks, &t)
	for _, id := range []bufferID{t.x, t.base, t.y, t.memo, t.dy, t.dx} {
		b := &c.buffers[id]
		if b.first == nil {
			b.first = &t
		}
		b.last = &t
	}
}
