package train

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// descend takes one step, with PyTorch's conventions for momentum and weight decay.
func (p *Path[T]) descend(span *Span[T], visit func(*Span[T]) error) error {
	to := p.run.StrideEnd(p.stride)
	if known := p.run.Trail.states; known != nil {
		return p.arrive(span, to, known[p.stride-1], visit)
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	step := scratch.Vector(len(p.state))
	span.Batch.Gradient(p.par, p.state, 1, step)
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
	if p.trail != nil {
		p.trail.states = append(p.trail.states, slices.Clone(step))
	}
	p.Progress(to / p.run.End())
	return p.arrive(span, to, step, visit)
}
