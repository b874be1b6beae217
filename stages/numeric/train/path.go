package train

import (
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/ode"
)

// A Path trains a network one interval at a time. Between intervals it holds little more than the weights.
type Path[T linalg.Float] struct {
	// Progress is told the share of the run that is done, as steps are computed.
	Progress func(share float64)

	run                Run[T]
	par                linalg.Parallel
	coordinates        nn.Coordinates[T]
	whole              nn.Objective[T] // the batch of every stride, if there is only one
	batches            batches
	state, velocity    []T
	now                float64
	pace               ode.Pace
	stride, checkpoint int
	resumed            bool
	trail              *Trail[T] // while one is being laid
}

// NewPath starts a run.
func NewPath[T linalg.Float](par linalg.Parallel, run Run[T]) *Path[T] {
	p := &Path[T]{Progress: func(float64) {}, run: run, par: par, batches: batches{Schedule: run.Schedule, n: run.Examples.Len()}}
	switch p.coordinates = run.Network.Coordinates(); {
	case run.Batched() || run.Augment:
	case run.WeightDecay != 0: // which leads away from the gradient
		p.whole = run.Network.On(par, run.Examples)
	default:
		p.whole, p.coordinates = run.Network.Along(par, run.Examples)
	}
	p.state = slices.Clone(p.Start())
	return p
}

// See adapts a view to the path's states.
func (p *Path[T]) See(view nn.View[T]) nn.View[T] { return p.coordinates.See(p.par, view) }

// Start is the initial state.
func (p *Path[T]) Start() []T { return p.coordinates.Start() }

// Weights lists the weights of one of the path's states.
func (p *Path[T]) Weights(state []T) []float64 {
	return linalg.Convert[float64](p.coordinates.Weights(p.par, state))
}

// Done reports whether the last checkpoint is reached.
func (p *Path[T]) Done() bool { return p.checkpoint == len(p.run.Checkpoints) }

// Walk visits the remaining spans in order.
func (p *Path[T]) Walk(visit func(*Span[T]) error) error {
	for !p.Done() {
		if err := p.WalkInterval(visit); err != nil {
			return err
		}
	}
	return nil
}

// WalkInterval visits the spans of the next interval.
func (p *Path[T]) WalkInterval(visit func(*Span[T]) error) error {
	for {
		span := &Span[T]{path: p, Batch: p.whole, Positions: p.batches.positions(p.stride), Opens: p.run.Batched() || p.stride == 0}
		if span.Batch == nil {
			batch := p.run.Examples.Pick(span.Positions)
			if p.run.Augment {
				batch = batch.Augment(data.Random("augment", p.run.Seed, p.stride))
			}
			span.Batch = p.run.Network.On(p.par, batch)
		}
		advance := p.flow
		if p.run.Descends() {
			advance = p.descend
		}
		p.stride++
		if err := advance(span, visit); err != nil || span.Closes {
			return err
		}
	}
}

// arrive visits the span from the present to (to, state), and moves there.
func (p *Path[T]) arrive(span *Span[T], to float64, state []T, visit func(*Span[T]) error) error {
	if !Finite(linalg.Dot(state, state)) {
		return p.run.Diverged(to)
	}
	span.From, span.To, span.start, span.end, span.first = p.now, to, p.state, state, p.checkpoint
	for ; !p.Done() && p.run.Checkpoints[p.checkpoint] <= to; p.checkpoint++ {
		if t := p.run.Checkpoints[p.checkpoint]; p.run.States != nil && !p.meets(span.State(t), p.run.States[p.checkpoint+1]) {
			return fmt.Errorf("the path replayed here misses the run's stored weights at t = %g: "+
				"if another kind of processor trained it, train it again with --force", t)
		}
	}
	span.last, span.Closes = p.checkpoint, p.Done() || p.run.Batched() && to == p.run.StrideEnd(p.stride)
	span.resumed, p.resumed = p.resumed, !span.Closes && span.first == span.last
	if err := visit(span); err != nil {
		return err
	}
	span.Opens, p.now = false, to
	copy(p.state, state)
	return nil
}

// meets allows for the rounding of another processor.
func (p *Path[T]) meets(state, stored []T) bool {
	allowed := max(1e-3, 10*p.run.Tolerance)*linalg.Manhattan(stored, p.Start()) + 10*linalg.Epsilon[T]()*float64(len(stored))
	return linalg.Manhattan(state, stored) <= allowed
}
