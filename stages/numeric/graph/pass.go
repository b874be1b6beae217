package graph

import (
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

	// outputs takes the batch's outputs in place of a fit, if it has rows.
	outputs linalg.Matrix[T]

	batch   data.Examples
	fit     nn.Fit
	coupled []coupled[T] // for each node
	shared  []stack[T]   // for each buffer that is not local
	groups  []*group[T]
	memory  linalg.Scratch[T] // lasts for the batch
}

// A watcher sees the gradients of a batch's rows, layer by layer.
type watcher[T linalg.Float] interface {
	// Gradient gets one row's.
	Gradient(n *node, row int, gradient []T)
	// Factors gets those of all the rows, for a factored layer.
	Factors(n *node, x, dy linalg.Matrix[T], bias T)
}

// A stack is a buffer's memory.
type stack[T linalg.Float] struct {
	linalg.Matrix[T]
	memory linalg.Scratch[T]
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
			p.coupled[i] = p.layers[i].(coupler[T]).ForBatch()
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

func (p *prepared[T]) finish(n *node, sum []T) []T {
	if f, ok := p.layers[n.index].(finisher[T]); ok {
		return f.Finish(sum)
	}
	return sum
}

func (p *prepared[T]) sumSize(n *node) int {
	if f, ok := p.layers[n.index].(finisher[T]); ok {
		return f.SumSize()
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

// deliver hands over a finished gradient. A coupled layer is watched only in a batch of one row.
func (p *pass[T]) deliver(n *node, row int, gradient []T) {
	if p.watcher != nil {
		p.watcher.Gradient(n, row, gradient)
	}
	if p.sum != nil {
		p.deposit(n, gradient)
	}
}
