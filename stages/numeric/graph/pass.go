package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A pass runs a program on one batch after another.
type pass[T linalg.Float] struct {
	*prepared[T]
	par linalg.Parallel
	// gradientSum is a state, or nil. The rows' gradients are added to it, and a step's new buffers are written to it.
	gradientSum []T
	// observer is shown each row's gradient, if it is not nil. The pass must then have no threads.
	observer observer[T]
	// outputs takes the batch's outputs in place of a fit, if it has rows.
	outputs linalg.Matrix[T]

	batch       data.Examples
	fit         nn.Fit
	coupled     []coupled[T]    // for each node
	batchWide   []heldMatrix[T] // for each buffer that is not local
	groups      []*rowGroup[T]
	batchMemory linalg.Scratch[T] // lasts for the batch
}

// An observer sees the gradients of a batch's rows, layer by layer.
// It sees those of a coupled layer rightly only in a batch of one row.
type observer[T linalg.Float] interface {
	// Gradient gets one row's gradient in a node's weights.
	Gradient(n *node, row int, gradient []T)
	// Factors gets those of all the rows, for a factored layer.
	Factors(n *node, x, dy linalg.Matrix[T], bias T)
}

func (p *prepared[T]) newPass(par linalg.Parallel, gradientSum []T) *pass[T] {
	return &pass[T]{
		prepared:    p,
		par:         par,
		gradientSum: gradientSum,
		coupled:     make([]coupled[T], len(p.nodes)),
		batchWide:   make([]heldMatrix[T], len(p.buffers)),
	}
}

// run takes a batch through the program, and fills in its fit.
func (p *pass[T]) run(batch data.Examples, fit nn.Fit) {
	defer p.batchMemory.Release()
	p.batch = batch
	p.fit = fit
	for i, couples := range p.couples {
		if couples {
			p.coupled[i] = p.layers[i].(coupler[T]).ForBatch()
		}
	}
	for len(p.groups) < groupCount(batch.Len()) {
		p.groups = append(p.groups, p.newGroup())
	}
	for _, ph := range p.phases {
		p.runPhase(ph)
	}
}

func (p *pass[T]) runPhase(ph *phase) {
	rows := p.batch.Len()
	for _, id := range ph.allocate {
		if old := p.buffers[id].heirOf; old != noBuffer {
			p.batchWide[id].takeOver(&p.batchWide[old])
		} else {
			p.batchWide[id].allocate(rows, p.buffers[id].size)
		}
	}
	if ph.byRow {
		p.par.Chunks(rows, groupRows, func(from, to int) {
			group := p.groups[from/groupRows]
			for row := from; row < to; row++ {
				group.runTasks(ph, nil, row, row+1)
			}
		})
	} else {
		p.groups[0].runTasks(ph, p.par, 0, rows)
	}
	for _, t := range ph.tasks {
		if t.action == backward {
			p.reduceGradients(t.node)
		}
	}
	for _, group := range p.groups {
		group.phaseMemory.Release()
	}
	for _, id := range ph.free {
		p.batchWide[id].memory.Release()
	}
}

// reduceGradients adds the groups' gradients for a node to gradientSum, in order, and leaves them empty.
func (p *pass[T]) reduceGradients(n *node) {
	var total []T
	for _, group := range p.groups {
		part := &group.gradients[n.index]
		if total == nil {
			total = part.total()
		} else if part.sum != nil {
			linalg.Add(total, total, part.total())
		}
		*part = accumulator[T]{}
	}
	if total != nil {
		p.addGradient(n, p.finish(n, total))
	}
}

func (p *pass[T]) addGradient(n *node, gradient []T) {
	sum := weightsOf(n, p.gradientSum)
	linalg.Add(sum, sum, gradient)
}

// reduceChannelSums adds up the groups' sums for a coupled layer, in order, and leaves them empty.
func (p *pass[T]) reduceChannelSums() []float64 {
	total := p.groups[0].channelSums
	for _, group := range p.groups[1:] {
		// A group that this batch has no rows for has no sums.
		linalg.Add(total[:len(group.channelSums)], total, group.channelSums)
		group.channelSums = group.channelSums[:0]
	}
	p.groups[0].channelSums = total[:0]
	return total
}

// deliver hands a finished gradient to the observer and to gradientSum, where there are those.
func (p *pass[T]) deliver(n *node, row int, gradient []T) {
	if p.observer != nil {
		p.observer.Gradient(n, row, gradient)
	}
	if p.gradientSum != nil {
		p.addGradient(n, gradient)
	}
}
