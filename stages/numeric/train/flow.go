package train

import (
	"fmt"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/ode"
)

// stepLimit is the most steps that a flow may take on one batch.
const stepLimit = 100_000

// spanSteps is how many steps of a flow a span may keep. The longer it is, the fewer nodes it needs for its length.
func spanSteps(stateBytes int64) int {
	return int(min(32, max(1, 96<<20/(ode.StepVectors*stateBytes))))
}

// flow integrates over one stride. Its steps do not depend on the checkpoints.
func (p *Path[T]) flow(span *Span[T], visit func(*Span[T]) error) error {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	state, kept := scratch.Vector(len(p.state)), spanSteps(linalg.Bytes[T](len(p.state)))
	span.within = scratch.Vector(len(p.state))
	goal := min(p.run.StrideEnd(p.stride), p.run.End())
	var solver *ode.Solver[T]
	if p.run.Trail.steps == nil {
		// The steps get a third of the tolerance, since what is read off between their ends is less accurate.
		batch, tolerance := span.Batch, max(p.run.Tolerance/3, 4*linalg.Epsilon[T]())
		if trackable, ok := batch.(nn.Trackable[T]); ok {
			batch = trackable.Track(p.par, tolerance)
		}
		solver = ode.New(p.par, func(state, slope []T) { batch.Gradient(p.par, state, -1, slope) }, p.now, p.state, tolerance)
		solver.Pace = p.pace
	}
	// Steps that come from a trail, or go into one, outlive the path. A trail that grows too long is dropped on the way.
	ownsSteps := func() bool { return solver != nil && p.trail == nil }
	for taken, reached := 0, p.now; reached < goal; {
		for span.odeSteps = nil; reached < goal && len(span.odeSteps) < kept; taken++ {
			step, err := p.nextStep(solver, taken, reached)
			if err != nil {
				return err
			}
			span.odeSteps, reached = append(span.odeSteps, step), step.To
		}
		to := min(goal, reached)
		span.odeSteps[span.stepIndex(to)].At(p.par, to, state)
		if err := p.arrive(span, to, state, visit); err != nil {
			return err
		}
		for i := 0; ownsSteps() && i < len(span.odeSteps); i++ {
			span.odeSteps[i].Release()
		}
	}
	if ownsSteps() { // the last of them ends in the solver
		p.pace = solver.Pace
		solver.Release()
	}
	return nil
}

// nextStep takes a step from the solver or, without one, from the run's trail.
func (p *Path[T]) nextStep(solver *ode.Solver[T], taken int, now float64) (*ode.Step[T], error) {
	if solver == nil {
		return p.run.Trail.steps[taken], nil
	}
	if taken == stepLimit {
		return nil, fmt.Errorf("the flow is too stiff: it reached the limit of %d steps at t = %.6g; "+
			"scale the data down, shorten time or raise tolerance", stepLimit, now)
	}
	step, err := solver.Step(p.run.StrideEnd(p.stride))
	if err != nil {
		return nil, p.run.Diverged(now)
	}
	if p.trail != nil {
		if p.trail.steps = append(p.trail.steps, step); linalg.Bytes[T](ode.StepVectors*len(p.state)*(taken+1)) > flowTrailLimit {
			p.trail = nil
		}
	}
	p.Progress(min(1, step.To/p.run.End()))
	return step, nil
}
