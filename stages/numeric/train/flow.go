package train

import (
	"math"

	"github.com/boundlab/boundlab/stages/internal/numeric/ode"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// segmentSteps is how many steps of a flow a segment may keep.
// The longer it is, the fewer nodes it needs for its length.
func segmentSteps(stateBytes int64) int {
	return int(min(32, max(1, 96<<20/(ode.StepVectors*stateBytes))))
}

// A stepper hands out a flow's steps on one batch, from a solver or else from the run's trail.
type stepper[T linalg.Float] struct {
	path   *Path[T]
	solver *ode.Solver[T]
	budget stepBudget
}

// flow integrates over one stride. Its steps do not depend on the checkpoints, unless a replay misses one.
func (p *Path[T]) flow(segment *Segment[T], visit func(*Segment[T]) error) error {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	state := scratch.Vector(len(p.state))
	segment.within = scratch.Vector(len(p.state))
	goal := min(p.run.StrideEnd(p.stride), p.run.End())
	steps := &stepper[T]{path: p, budget: stepBudget{from: p.now, goal: goal}}
	steps.start(segment)
	for p.now < goal {
		if err := steps.fill(segment, goal); err != nil {
			return err
		}
		to := min(goal, segment.odeSteps[len(segment.odeSteps)-1].To)
		to, missed := p.land(segment, to, state)
		if weights := state[:p.Network.Trainable()]; !Finite(linalg.Dot(weights, weights)) {
			return p.run.Diverged(to)
		}
		if err := p.arrive(segment, to, state, visit); err != nil {
			return err
		}
		steps.release(segment, missed || to == goal)
		if missed && to < goal {
			steps.start(segment)
		}
	}
	return nil
}

// land writes the state at the end of a segment.
// If the steps miss a stored checkpoint, the segment ends there, on the stored state.
func (p *Path[T]) land(segment *Segment[T], to float64, state []T) (end float64, missed bool) {
	replaying := p.run.States != nil && p.run.Trail.steps == nil
	for c := p.checkpoint; replaying && c < len(p.run.Checkpoints) && p.run.Checkpoints[c] <= to; c++ {
		t, stored := p.run.Checkpoints[c], p.run.States[c+1]
		segment.odeSteps[segment.stepIndex(t)].At(p.par, t, state)
		weights := stored[:p.Network.Trainable()]
		allowed := p.run.stepTolerance() * linalg.Manhattan(weights, p.Start())
		if !(linalg.Manhattan(weights, state) <= allowed) {
			copy(state, stored)
			segment.odeSteps = segment.odeSteps[:segment.stepIndex(t)+1]
			return t, true
		}
	}
	segment.odeSteps[segment.stepIndex(to)].At(p.par, to, state)
	return to, false
}

// start sets a solver going from the path's present state, unless the run has a trail.
func (s *stepper[T]) start(segment *Segment[T]) {
	p := s.path
	if p.run.Trail.steps != nil {
		return
	}
	field := func(state, slope []T) { segment.Batch.Gradient(p.par, state, -1, slope) }
	s.solver = ode.New(p.par, field, p.now, p.state, p.stepTolerance())
	s.solver.Pace, s.solver.Longest = p.pace, p.run.longestStep()
	s.solver.Slack = p.run.slack
	if !p.run.Plain {
		return
	}
	batch, floor := segment.Batch.(nn.View[T]), LossFloor(p.run.Examples)
	s.solver.Smooth = func(step *ode.Step[T]) bool {
		return !jumps(func(t float64) []float64 {
			step.At(p.par, t, segment.within)
			return batch.Evaluate(p.par, segment.within).Losses
		}, step.From, step.To, floor)
	}
}

// fill gives the segment its next steps.
func (s *stepper[T]) fill(segment *Segment[T], goal float64) error {
	room := segmentSteps(linalg.Bytes[T](len(s.path.state)))
	segment.odeSteps = nil
	for reached := s.path.now; reached < goal && len(segment.odeSteps) < room; {
		step, err := s.next(reached)
		if err != nil {
			return err
		}
		segment.odeSteps = append(segment.odeSteps, step)
		reached = step.To
	}
	return nil
}

func (s *stepper[T]) next(now float64) (*ode.Step[T], error) {
	p, taken := s.path, s.budget.taken
	// Stiffness from raw units lasts. A slide along a kink has as short steps, but they grow ever faster.
	if s.budget.hopeless(now) && !LargestCell(p.run.Examples).Tidy() || taken == stepLimit {
		return nil, Stiffness{now, taken}
	}
	if s.solver == nil {
		return p.run.Trail.steps[taken], nil
	}
	step, err := s.solver.Step(p.run.StrideEnd(p.stride))
	if err != nil {
		return nil, p.run.Diverged(now)
	}
	if p.trail != nil {
		p.trail.steps = append(p.trail.steps, step)
		size := linalg.Bytes[T](ode.StepVectors * len(p.state) * len(p.trail.steps))
		if size > p.run.flowTrailRoom() {
			p.trail = nil
		}
	}
	p.Progress(min(1, step.To/p.run.End()))
	return step, nil
}

// release gives back the memory of a segment's steps and, if it is finished, the solver's.
// Steps that come from a trail, or go into one, outlive the path.
func (s *stepper[T]) release(segment *Segment[T], finished bool) {
	if s.solver == nil || s.path.trail != nil {
		return
	}
	for _, step := range segment.odeSteps {
		step.Release()
	}
	if finished {
		s.path.pace = s.solver.Pace
		s.solver.Release()
	}
}

// stepLimit is the most steps that a flow may take on one batch.
const stepLimit = 100_000

// A stepBudget counts a flow's steps, and watches their pace.
type stepBudget struct {
	from, goal float64
	taken      int
	covered    float64 // the time since from, when taken was last a power of two
}

const (
	// patientSteps is how many steps a flow gets before its pace counts, since a stiff start often eases.
	patientSteps = 4096
	// farBeyond is how many times the limit a flow must be heading for, to be stopped early.
	farBeyond = 10
)

// hopeless counts a step from the time now, and reports whether the flow is heading far beyond the limit.
func (b *stepBudget) hopeless(now float64) bool {
	taken := b.taken
	b.taken++
	if taken&(taken-1) != 0 {
		return false
	}
	// Each doubling of the steps is taken to multiply the time covered as the last one did, and at least to double it.
	gain := max(2, (now-b.from)/b.covered)
	b.covered = now - b.from
	doublings := math.Log((b.goal-b.from)/b.covered) / math.Log(gain)
	return taken >= patientSteps && float64(taken)*math.Exp2(doublings) > farBeyond*stepLimit
}
