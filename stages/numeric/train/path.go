package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/ode"
)

// A Span is a stretch of a path with one batch and no checkpoint inside. It is valid during its visit only.
type Span[T linalg.Float] struct {
	From, To   float64
	Start, End []T // states
	Batch      nn.Objective[T]
	Positions  []int // of the batch's rows
	// Opens and Closes mark the first and last span of an interval: a batch, or else the whole run.
	Opens, Closes bool
	Checkpoint    int // the one at To, or −1

	path     *Path[T]
	resumed  bool // nothing was read off at From
	odeSteps []*ode.Step[T]
}

// A Path trains a network one interval at a time. Between intervals it holds little more than the weights.
type Path[T linalg.Float] struct {
	run                Run[T]
	par                linalg.Parallel
	coordinates        nn.Coordinates[T]
	whole              nn.Objective[T] // the batch of every stride, if there is only one
	batches            batches
	state, velocity    []T
	now, odeStepSize   float64
	stride, checkpoint int
	resumed            bool
}

// NewPath starts a run.
func NewPath[T linalg.Float](par linalg.Parallel, run Run[T]) *Path[T] {
	p := &Path[T]{run: run, par: par, batches: batches{Schedule: run.Schedule, n: run.Examples.Len()}}
	switch p.coordinates = run.Network.Coordinates(); {
	case run.Batched() || run.Augment:
	case run.WeightDecay != 0: // which leads away from the gradient
		p.whole = run.Network.On(par, run.Examples)
	default:
		p.whole, p.coordinates = run.Network.Along(par, run.Examples)
	}
	p.state = slices.Clone(p.coordinates.Start())
	return p
}

// See adapts a view to the path's states.
func (p *Path[T]) See(view nn.View[T]) nn.View[T] { return p.coordinates.See(p.par, view) }

// Start is the initial state.
func (p *Path[T]) Start() []T { return p.coordinates.Start() }

// Weights lists the weights of one of the path's states.
func (p *Path[T]) Weights(state []T) []T { return p.coordinates.Weights(p.par, state) }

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
	span.From, span.To, span.Start, span.End, span.Checkpoint = p.now, to, p.state, state, -1
	if to == p.run.Checkpoints[p.checkpoint] {
		span.Checkpoint = p.checkpoint
		p.checkpoint++
		if p.run.Weights != nil && !p.meets(state, p.run.Weights[p.checkpoint]) {
			return fmt.Errorf("the path replayed here misses the run's stored weights at t = %g: "+
				"if another kind of processor trained it, train it again with --force", to)
		}
	}
	span.Closes = p.Done() || p.run.Batched() && to == p.run.StrideEnd(p.stride)
	span.resumed, p.resumed = p.resumed, !span.Closes && span.Checkpoint < 0
	if err := visit(span); err != nil {
		return err
	}
	span.Opens, p.now = false, to
	copy(p.state, state)
	return nil
}

// meets allows for the rounding of another processor.
func (p *Path[T]) meets(state, stored []T) bool {
	allowed := max(1e-3, 10*p.run.Tolerance)*linalg.Manhattan(stored, p.run.Weights[0]) + 10*linalg.Epsilon[T]()*float64(len(stored))
	return linalg.Manhattan(p.Weights(state), stored) <= allowed
}

// descend takes one step, with PyTorch's conventions for momentum and weight decay.
func (p *Path[T]) descend(span *Span[T], visit func(*Span[T]) error) error {
	to := p.run.StrideEnd(p.stride)
	if p.run.Trail != nil {
		return p.arrive(span, to, p.run.Trail[p.stride-1], visit)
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
	return p.arrive(span, to, step, visit)
}

// StepLimit is the most steps that a flow may take on one batch.
const StepLimit = 100_000

// spanSteps is how many steps of a flow a span may keep. The longer it is, the fewer nodes it needs for its length.
func spanSteps(stateBytes int64) int {
	return int(min(32, max(1, 32<<20/(ode.StepVectors*stateBytes))))
}

// flow integrates over one stride. Its steps do not depend on the checkpoints.
func (p *Path[T]) flow(span *Span[T], visit func(*Span[T]) error) error {
	field := func(state, slope []T) { span.Batch.Gradient(p.par, state, -1, slope) }
	// The steps get a third of the tolerance, since what is read off between their ends is less accurate.
	solver := ode.New(p.par, field, p.now, p.state, max(p.run.Tolerance/3, 4*linalg.Epsilon[T]()))
	defer solver.Release()
	solver.Size = p.odeStepSize
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	state, end, kept := scratch.Vector(len(p.state)), p.run.StrideEnd(p.stride), spanSteps(linalg.Bytes[T](len(p.state)))
	reached := p.now
	for taken := 0; !span.Closes; {
		goal := min(end, p.run.Checkpoints[p.checkpoint])
		for ; reached < goal && len(span.odeSteps) < kept; taken++ {
			if taken == StepLimit {
				return fmt.Errorf("the flow is too stiff: it reached the limit of %d steps at t = %.6g; "+
					"scale the data down, shorten time or raise tolerance", StepLimit, reached)
			}
			step, err := solver.Step(end)
			if err != nil {
				return p.run.Diverged(reached)
			}
			span.odeSteps, reached = append(span.odeSteps, step), step.To
		}
		to := math.Min(goal, reached)
		span.at(to, state)
		if err := p.arrive(span, to, state, visit); err != nil {
			return err
		}
		for len(span.odeSteps) > 0 && span.odeSteps[0].To <= to {
			span.odeSteps[0].Release()
			span.odeSteps = span.odeSteps[1:]
		}
	}
	p.odeStepSize = solver.Size
	return nil
}

// Sample visits the states at the midpoint and end of each of a flow's steps, or at the end of a step of descent.
func (s *Span[T]) Sample(visit func(state []T)) {
	state := make([]T, len(s.End))
	for _, step := range s.odeSteps {
		for _, t := range []float64{(step.From + step.To) / 2, step.To} {
			if s.From < t && t < s.To {
				step.At(s.path.par, t, state)
				visit(state)
			}
		}
	}
	visit(s.End)
}

// at writes a flow's state at a time within the span.
func (s *Span[T]) at(t float64, state []T) {
	i := slices.IndexFunc(s.odeSteps, func(step *ode.Step[T]) bool { return t <= step.To })
	s.odeSteps[i].At(s.path.par, t, state)
}
