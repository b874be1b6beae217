package train

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// descend takes one step. A replay lands on each stored checkpoint and goes on from there,
// since another processor rounds otherwise, and that difference grows along a path.
func (p *Path[T]) descend(segment *Segment[T], visit func(*Segment[T]) error) error {
	to := p.run.StrideEnd(p.stride)
	if known := p.run.Trail.states; known != nil {
		return p.arrive(segment, to, known[p.stride-1], visit)
	}
	defer p.Progress(to / p.run.End())
	if p.run.States != nil && to == p.run.Checkpoints[p.checkpoint] {
		stored := p.run.States[p.checkpoint+1]
		p.velocity = slices.Clone(stored[len(p.state):])
		return p.arrive(segment, to, stored[:len(p.state)], visit)
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	next := scratch.Vector(len(p.state))
	segment.Batch.Gradient(p.par, p.state, 1, next)
	p.step(next)
	if p.trail != nil {
		p.trail.states = append(p.trail.states, slices.Clone(next))
	}
	return p.arrive(segment, to, next, visit)
}

// step turns a gradient into the next state, with PyTorch's conventions for momentum and weight decay.
func (p *Path[T]) step(step []T) {
	if p.run.WeightDecay != 0 {
		linalg.Axpy(step, p.state, T(p.run.WeightDecay))
	}
	if momentum := T(p.run.Momentum); momentum != 0 {
		if p.velocity == nil {
			p.velocity = make([]T, len(step))
		}
		linalg.Scale(p.velocity, p.velocity, momentum)
		linalg.Add(p.velocity, p.velocity, step)
		if p.run.Nesterov {
			linalg.Axpy(step, p.velocity, momentum)
		} else {
			copy(step, p.velocity)
		}
	}
	linalg.Scale(step, step, T(-p.run.Stride))
	linalg.Add(step, step, p.state)
}
