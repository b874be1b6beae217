package train

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// descend takes one step, or a leap of many. A replay lands on each stored state and goes on
// from there, since another processor rounds otherwise, and that difference grows along a path.
func (p *Path[T]) descend(segment *Segment[T], visit func(*Segment[T]) error) error {
	next, err := p.nextState(segment)
	if err != nil {
		return err
	}
	if p.trail != nil {
		p.trail.states = append(p.trail.states, slices.Clone(next))
	}
	to := p.run.StrideEnd(p.stride)
	if p.until != nil && p.endsEpoch() && p.until(next) {
		p.run.Checkpoints = append(slices.Clone(p.run.Checkpoints[:p.checkpoint]), to)
		p.survey.end(p.stride)
	}
	p.Progress(to / p.run.End())
	return p.arrive(segment, to, next, visit)
}

// nextState returns the state after a step or a leap, and brings the optimizer's slots up to it.
func (p *Path[T]) nextState(segment *Segment[T]) ([]T, error) {
	if p.run.Trail.states != nil {
		return p.run.Trail.states[p.stride-1], nil
	}
	if p.next == nil {
		p.next = make([]T, len(p.state))
	}
	descender, canLeap := p.Network.(nn.Descender[T])
	leaps := canLeap && descender.Descends(p.run.Rule)
	first := p.stride
	if leaps {
		p.leap(descender, segment)
	}
	if stored := p.storedState(); stored != nil {
		copy(p.slots, stored[len(p.state):])
		return stored[:len(p.state)], nil
	}
	var length float64
	if leaps {
		length = linalg.Manhattan(p.next[:p.Network.Trainable()], p.state)
	} else {
		length = p.step(segment.Batch, p.next)
	}
	if !Finite(float64(T(length * length))) {
		return nil, p.run.Diverged(p.run.StrideEnd(p.stride))
	}
	if p.stride > first { // A leap surveys itself, and only a replay that looks at no step takes one.
		return p.next, nil
	}
	if p.survey != nil {
		p.noteStep(p.next, length)
	}
	p.restrain(p.next, length)
	return p.next, nil
}

// These tell of the step that has just been counted.

func (p *Path[T]) atCheckpoint() bool {
	return p.run.StrideEnd(p.stride) == p.run.Checkpoints[p.checkpoint]
}

func (p *Path[T]) endsEpoch() bool {
	return p.stride%p.run.StepsPerEpoch(p.run.Examples.Len()) == 0 || p.run.StrideEnd(p.stride) == p.run.End()
}

// step writes the state after the optimizer's step on a batch. It returns the sum of the weights' absolute changes.
func (p *Path[T]) step(batch nn.Objective[T], next []T) (length float64) {
	trainable := p.Network.Trainable()
	if training, twoModes := batch.(nn.StepView[T]); twoModes {
		training.StepGradient(p.par, p.state, p.run.Seed, p.stride-1, next)
	} else {
		batch.Gradient(p.par, p.state, 1, next)
		copy(next[trainable:], p.state[trainable:])
	}
	return Step[T]{
		Number: p.stride, Rate: p.run.Rate(p.stride - 1), Weights: p.state[:trainable],
		Slots:    slices.Collect(slices.Chunk(p.slots, trainable)),
		Gradient: next[:trainable], Next: next[:trainable],
	}.take(p.par, p.run.Optimizer)
}

// batch returns the examples of a stride.
func (p *Path[T]) batch(positions []int, stride int) data.Examples {
	batch := p.run.Examples
	if p.run.Batched() {
		batch = batch.Pick(positions)
	}
	if p.run.Augment {
		batch = batch.Augment(data.Random("augment", p.run.Seed, stride))
	}
	return batch
}

// jump goes to the next of the states of a run that was trained elsewhere.
func (p *Path[T]) jump(segment *Segment[T], visit func(*Segment[T]) error) error {
	to := p.run.Checkpoints[p.checkpoint]
	segment.rate = to - p.now
	return p.arrive(segment, to, p.run.States[p.checkpoint+1], visit)
}
