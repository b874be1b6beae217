package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A buffer holds a value, a gradient or a memo. Each is written once.
type buffer struct {
	size        int   // for each row
	first, last *task // that use it
	// local says that it lives within one phase, and so holds only the rows in hand.
	local bool
	// heirOf is the buffer whose memory it takes over, if there is one.
	heirOf bufferID
}

// A bufferID is an index into a program's buffers.
type bufferID int

// noBuffer stands for a matrix without rows.
const noBuffer bufferID = 0

func (p *program) newBuffer(size int) bufferID {
	if size == 0 {
		return noBuffer
	}
	p.buffers = append(p.buffers, buffer{size: size})
	return bufferID(len(p.buffers) - 1)
}

// A heldMatrix is a matrix with the memory that it lies in, so that it can be released by itself.
type heldMatrix[T linalg.Float] struct {
	linalg.Matrix[T]
	memory linalg.Scratch[T]
}

// allocate gives it a matrix of any content.
func (h *heldMatrix[T]) allocate(rows, cols int) { h.Matrix = h.memory.Matrix(rows, cols) }

// takeOver uses another's matrix, and releases that memory in its stead.
func (h *heldMatrix[T]) takeOver(old *heldMatrix[T]) {
	h.Matrix = old.Matrix
	h.memory, old.memory = old.memory, h.memory
}

// planMemory has each buffer allocated just before its first use, and freed after its last.
func (p *program) planMemory() {
	for id := noBuffer + 1; int(id) < len(p.buffers); id++ {
		b := &p.buffers[id]
		b.local = b.first.phase == b.last.phase
		if b.local {
			b.first.allocate = append(b.first.allocate, id)
			b.last.free = append(b.last.free, id)
		} else {
			b.first.phase.allocate = append(b.first.phase.allocate, id)
			b.last.phase.free = append(b.last.phase.free, id)
		}
	}
	for _, ph := range p.phases {
		if ph.byRow {
			p.inherit(ph)
		}
	}
	p.measurePeaks()
}

// inherit lets each buffer that outlives a phase take over one that the phase has finished with. The row in hand is
// then written where the cache has just read, which spares fetching that memory only to overwrite it.
func (p *program) inherit(ph *phase) {
	spent := slices.Clone(ph.free)
	position := func(t *task) int { return slices.Index(ph.tasks, t) }
	for _, id := range ph.allocate {
		heir := &p.buffers[id]
		i := slices.IndexFunc(spent, func(id bufferID) bool {
			old := p.buffers[id]
			inPlace := old.last == heir.first && old.last.worksInPlace()
			return old.size == heir.size && (inPlace || position(old.last) < position(heir.first))
		})
		if i >= 0 {
			heir.heirOf = spent[i]
			spent = slices.Delete(spent, i, i+1)
		}
	}
}

// worksInPlace reports whether the task may write over its own input.
func (t *task) worksInPlace() bool { return t.action == add || t.action == forward && t.node.inPlace }

func (p *program) measurePeaks() {
	held := 0
	for _, ph := range p.phases {
		held += p.totalSize(ph.allocate)
		local := p.localPeak(ph)
		if ph.byRow {
			p.peak = max(p.peak, held)
			p.rowPeak = max(p.rowPeak, local)
		} else {
			p.peak = max(p.peak, held+local)
		}
		held -= p.totalSize(ph.free)
	}
}

// localPeak is the most numbers that a phase's local buffers hold at once, for each row.
func (p *program) localPeak(ph *phase) int {
	held, peak := 0, 0
	for _, t := range ph.tasks {
		held += p.totalSize(t.allocate)
		peak = max(peak, held)
		held -= p.totalSize(t.free)
	}
	return peak
}

func (p *program) totalSize(ids []bufferID) int {
	total := 0
	for _, id := range ids {
		total += p.buffers[id].size
	}
	return total
}

// passNumbers estimates what a pass holds for a batch. Each group of rows may have a thread,
// whose layers' scratch is about as large again as its local buffers.
func (p *program) passNumbers(rows int) int {
	return rows*p.peak + groupCount(rows)*2*p.rowPeak
}

// groupSumNumbers estimates the most that one group's sums of gradients hold, in any phase.
func (p *program) groupSumNumbers() int {
	const winogradGrowth = 2 // A convolution's sum is twice as long in Winograd's form.
	most := 0
	for _, ph := range p.phases {
		numbers := 0
		for _, t := range ph.tasks {
			if ph.byRow && t.action == backward {
				numbers += winogradGrowth * t.node.weights.size()
			}
		}
		most = max(most, numbers)
	}
	return most
}

// packedStates is the most memory that prepared layers take, in states. A convolution packs its weights for the way
// forwards and for the way back, and each is twice as long in Winograd's form.
const packedStates = 4

// Footprint implements nn.Network.
func (n *network[T]) Footprint(rows int) nn.Footprint {
	batch := min(rows, n.gradientRows())
	if n.TwoModes() {
		batch = rows
	}
	step := n.training.passNumbers(batch) + groupCount(batch)*n.training.groupSumNumbers()

	// Norms has a piece of the rows in hand for each shard, and a sum as long as a state.
	shards := min(rows, normShards)
	pieceRows := min(rows/shards+1, n.pieceRows())
	pieces := shards * (pieceRows*n.differentiating.peak + 2*n.differentiating.rowPeak)
	if !n.HasKernels() {
		pieces = nn.ScoringBatch * n.scoring.peak
	}
	size := nn.Footprint{
		State:    linalg.Bytes[T](n.size),
		Gradient: linalg.Bytes[T](max(step, pieces) + (shards+packedStates)*n.size),
	}
	if n.HasKernels() {
		layout := newFeatureLayout(n)
		features := min(rows, 2*layout.blockRows) * layout.width
		size.Kernel = linalg.Bytes[T](features + pieces + packedStates*n.size)
	}
	return size
}
