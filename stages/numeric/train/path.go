package train

import (
	"slices"

	"github.com/boundlab/boundlab/stages/internal/numeric/ode"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Path trains a network one interval at a time. Between intervals it holds little more than the weights.
type Path[T linalg.Float] struct {
	// Network is the form of the run's network that the path's states belong to.
	Network nn.Network[T]
	// Progress is told the share of the run that is done, as steps are computed.
	Progress func(share float64)
	// OnlyCheckpoints says that visits look at nothing else, so that a segment may be many steps of descent.
	OnlyCheckpoints bool

	run                Run[T]
	par                linalg.Parallel
	whole              nn.Objective[T] // the batch of every stride, if there is only one
	batches            batches
	state, next        []T                  // next is room for a step of descent
	slots              []T                  // the optimizer's
	until              func(state []T) bool // says that training may stop, at the end of an epoch
	now                float64
	pace               ode.Pace
	stride, checkpoint int
	carried            float64   // the rate of the last step, if the node at its end still waits for that weight
	trail              *Trail[T] // while one is being laid
	survey             *survey   // while a descent is being trained
	singleUntil        int       // Up to this step, no leap is longer than one.
}

// NewPath starts a run.
func NewPath[T linalg.Float](par linalg.Parallel, run Run[T]) *Path[T] {
	p := &Path[T]{Network: run.Network, Progress: func(float64) {}, run: run, par: par}
	p.batches = batches{Schedule: run.Schedule, n: run.Examples.Len()}
	specializer, hasShortcuts := run.Network.(nn.Specializer[T])
	switch {
	case run.Batched() || run.Augment:
	case hasShortcuts && !run.Plain && run.staysInSpan():
		p.Network, p.whole = specializer.Specialize(par, run.Examples, p.stepTolerance())
	default:
		p.whole = run.Network.On(par, run.Examples)
	}
	p.state = slices.Clone(p.Start())
	if run.Optimizer != nil {
		p.slots = make([]T, run.Optimizer.Slots()*p.Network.Trainable())
	}
	return p
}

// stepTolerance is the schedule's, as far as T can keep it. It is zero for descent.
func (p *Path[T]) stepTolerance() float64 {
	if p.run.Descends() {
		return 0
	}
	return max(p.run.stepTolerance(), 4*linalg.Epsilon[T]())
}

// On prepares to evaluate the path's states on some examples.
func (p *Path[T]) On(examples data.Examples) nn.View[T] { return p.Network.On(p.par, examples) }

// Start is the initial state.
func (p *Path[T]) Start() []T { return p.Network.Start() }

// Weights lists the weights of one of the path's states, or of a run's stored one.
func (p *Path[T]) Weights(state []T) []float64 {
	return linalg.Convert[float64](p.Network.Weights(p.par, state[:len(p.state)]))
}

// A Position is where a path stands between two intervals.
type Position[T linalg.Float] struct {
	State, Slots       []T
	Now                float64
	Pace               ode.Pace
	Stride, Checkpoint int
}

// Position shares the path's memory, so it is valid until the path moves.
func (p *Path[T]) Position() Position[T] {
	return Position[T]{p.state, p.slots, p.now, p.pace, p.stride, p.checkpoint}
}

// Resume moves a new path to where another of the same run stood. It takes over the position's memory.
func (p *Path[T]) Resume(at Position[T]) {
	p.state, p.slots = at.State, at.Slots
	p.now, p.pace = at.Now, at.Pace
	p.stride, p.checkpoint = at.Stride, at.Checkpoint
}

// Done reports whether the last checkpoint is reached.
func (p *Path[T]) Done() bool { return p.checkpoint == len(p.run.Checkpoints) }

// Walk visits the remaining segments in order.
func (p *Path[T]) Walk(visit func(*Segment[T]) error) error {
	for !p.Done() {
		if err := p.WalkInterval(visit); err != nil {
			return err
		}
	}
	return nil
}

// WalkInterval visits the segments of the next interval.
func (p *Path[T]) WalkInterval(visit func(*Segment[T]) error) error {
	advance := p.flow
	if p.run.Elsewhere {
		advance = p.jump
	} else if p.run.Descends() {
		advance = p.descend
	}
	for {
		segment := p.nextStride()
		if err := advance(segment, visit); err != nil || segment.Closes {
			return err
		}
	}
}

// nextStride returns the stride's first segment, which so far has only its batch.
func (p *Path[T]) nextStride() *Segment[T] {
	segment := &Segment[T]{path: p, Batch: p.whole, Positions: p.batches.positions(p.stride)}
	segment.Opens = p.run.Batched() || p.stride == 0
	segment.rate = p.run.Rate(p.stride)
	if segment.Batch == nil {
		segment.Batch = p.On(p.batch(segment.Positions, p.stride))
	}
	p.stride++
	return segment
}

// arrive visits the segment from the present to (to, state), and moves there.
func (p *Path[T]) arrive(segment *Segment[T], to float64, state []T, visit func(*Segment[T]) error) error {
	segment.From, segment.start = p.now, p.state
	segment.To, segment.end = to, state
	segment.first = p.checkpoint
	for !p.Done() && p.run.Checkpoints[p.checkpoint] <= to {
		p.checkpoint++
	}
	segment.last = p.checkpoint
	segment.Closes = p.Done() || p.run.Batched() && to == p.run.StrideEnd(p.stride)
	segment.carried, p.carried = p.carried, 0
	if !segment.Closes && segment.first == segment.last {
		p.carried = segment.rate
	}
	if err := visit(segment); err != nil {
		return err
	}
	segment.Opens = false
	p.now = to
	if p.next != nil && &state[0] == &p.next[0] {
		p.state, p.next = p.next, p.state
	} else {
		copy(p.state, state)
	}
	return nil
}
