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
	couples []bool // for each node, whether it sees its whole batch
	wantsDX []bool
	// learned says, for each node, whether its value depends on weights. No other needs a gradient.
	learned []bool
	// peak is the most numbers that are held for each row, and rowPeak what a thread needs besides.
	peak, rowPeak int
}

type phase struct {
	byRow bool
	tasks []*task
	// born and dead list the buffers of all the rows that come before the phase and go after it.
	born, dead []int
}

// A buffer holds a value, a gradient or a memo. Each is written once. Buffer 0 is none.
type buffer struct {
	size        int // for each row
	first, last *task
	local       bool // it holds only the rows in hand
}

type action int

const (
	read    action = iota // the examples into y
	add                   // x and base into y
	score                 // the outputs x, and write dx
	forward               // these and the rest are methods of a node's layer
	backward
	gather
	settle
	gatherBack
	settleBack
)

type task struct {
	action
	node                     *node
	x, base, y, memo, dy, dx int
	phase                    *phase
	born, dead               []int // local buffers
}

// A mode says which program to run.
type mode struct{ back, training bool }

func compile(g *Graph, m mode) *program {
	count := len(g.nodes)
	p := &program{buffers: make([]buffer, 1), couples: make([]bool, count), wantsDX: make([]bool, count)}
	values, memos := make([]int, count), make([]int, count)
	learned := make([]bool, count)
	p.learned = learned
	isLearned := func(n *node) bool { return learned[n.index] }
	for i, n := range g.nodes {
		p.couples[i] = n.coupling == always || n.coupling == inTraining && m.training
		p.wantsDX[i] = m.back && i > 0 && learned[n.inputs[0].index]
		learned[i] = len(n.Weights) > 0 || slices.ContainsFunc(n.inputs, isLearned)
		memos[i] = p.newBuffer(n.Memo)
		values[i] = p.emitForward(n, values, memos[i])
	}
	last := g.nodes[count-1]
	gradients := make([]int, count)
	gradients[last.index] = p.newBuffer(last.Out.Size())
	p.emit(false, task{action: score, x: values[last.index], dx: gradients[last.index]})
	for i, n := range slices.Backward(g.nodes) {
		if !m.back || !learned[i] || gradients[i] == 0 {
			continue
		}
		for k, input := range slices.Backward(n.inputs) {
			dx := gradients[i]
			if k == 0 && !n.isSum() {
				dx = p.emitBackward(n, values, memos[i], dx)
			}
			if learned[input.index] {
				gradients[input.index] = p.emitSum(input, gradients[input.index], dx)
			}
		}
	}
	p.planMemory()
	return p
}

func (p *program) newBuffer(size int) int {
	if size == 0 {
		return 0
	}
	p.buffers = append(p.buffers, buffer{size: size})
	return len(p.buffers) - 1
}

// onImages reports whether a node takes or gives an image.
func (n *node) onImages() bool { return !n.Out.Flat || len(n.inputs) > 0 && !n.inputs[0].Out.Flat }

// emitForward returns the buffer of the node's value.
func (p *program) emitForward(n *node, values []int, memo int) int {
	var inputs [2]int
	for k, input := range n.inputs {
		inputs[k] = values[input.index]
	}
	if n.isSum() && len(n.inputs) == 1 {
		return inputs[0]
	}
	t := task{action: forward, node: n, x: inputs[0], base: inputs[1], y: p.newBuffer(n.Out.Size()), memo: memo}
	switch {
	case len(n.inputs) == 0:
		t.action = read
	case n.isSum():
		t.action = add
	case p.couples[n.index]:
		p.emit(n.onImages(), task{action: gather, node: n, x: t.x})
		p.emit(false, task{action: settle, node: n})
	}
	p.emit(n.onImages() || t.action == read, t)
	return t.y
}

// emitBackward returns the buffer of the gradient in the node's first input.
func (p *program) emitBackward(n *node, values []int, memo, dy int) (dx int) {
	if !p.wantsDX[n.index] && len(n.Weights) == 0 {
		return 0
	}
	input := n.inputs[0]
	t := task{action: backward, node: n, memo: memo, dy: dy}
	if n.BackwardReadsX {
		t.x = values[input.index]
	}
	if n.BackwardReadsY {
		t.y = values[n.index]
	}
	if p.wantsDX[n.index] {
		t.dx = p.newBuffer(input.Out.Size())
	}
	if p.couples[n.index] {
		p.emit(n.onImages(), task{action: gatherBack, node: n, x: t.x, dy: dy})
		p.emit(false, task{action: settleBack, node: n})
	}
	p.emit(n.onImages(), t)
	return t.dx
}

// emitSum returns a buffer with one more term added to a node's gradient so far.
func (p *program) emitSum(n *node, soFar, term int) int {
	if soFar == 0 {
		return term
	}
	sum := p.newBuffer(n.Out.Size())
	p.emit(!n.Out.Flat, task{action: add, x: soFar, base: term, y: sum})
	return sum
}

func (p *program) emit(byRow bool, t task) {
	if len(p.phases) == 0 || p.phases[len(p.phases)-1].byRow != byRow {
		p.phases = append(p.phases, &phase{byRow: byRow})
	}
	t.phase = p.phases[len(p.phases)-1]
	t.phase.tasks = append(t.phase.tasks, &t)
	for _, id := range []int{t.x, t.base, t.y, t.memo, t.dy, t.dx} {
		b := &p.buffers[id]
		if b.first == nil {
			b.first = &t
		}
		b.last = &t
	}
}

// planMemory has each buffer taken just before its first use, and given back after its last.
func (p *program) planMemory() {
	for id := 1; id < len(p.buffers); id++ {
		b := &p.buffers[id]
		b.local = b.first.phase == b.last.phase
		if b.local {
			b.first.born = append(b.first.born, id)
			b.last.dead = append(b.last.dead, id)
		} else {
			b.first.phase.born = append(b.first.phase.born, id)
			b.last.phase.dead = append(b.last.phase.dead, id)
		}
	}
	size := func(ids []int) (total int) {
		for _, id := range ids {
			total += p.buffers[id].size
		}
		return total
	}
	held := 0
	for _, ph := range p.phases {
		held += size(ph.born)
		local, most := 0, 0
		for _, t := range ph.tasks {
			local += size(t.born)
			most = max(most, local)
			local -= size(t.dead)
		}
		if ph.byRow {
			p.peak, p.rowPeak = max(p.peak, held), max(p.rowPeak, most)
		} else {
			p.peak = max(p.peak, held+most)
		}
		held -= size(ph.dead)
	}
}
