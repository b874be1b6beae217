package train

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/ode"
)

// A Run is a network, its training examples and its schedule.
type Run[T linalg.Float] struct {
	Schedule
	Network  nn.Network[T]
	Examples data.Examples
	// States, if known, are those at the start and at each checkpoint. A path that misses them is an error.
	States [][]T
	Trail  Trail[T]
}

// A Trail holds every step of a run, which then need not be computed again. It may be empty.
type Trail[T linalg.Float] struct {
	states [][]T // of descent
	steps  []*ode.Step[T]
}

// With returns the same training from the same start, on other examples.
func (r Run[T]) With(examples data.Examples) Run[T] {
	return Run[T]{Schedule: r.Schedule, Network: r.Network, Examples: examples}
}

// StateBytes bounds the size of one state vector.
func (r Run[T]) StateBytes() int64 {
	if r.Batched() {
		return r.Network.StateBytes(0)
	}
	return r.Network.StateBytes(r.Examples.Len())
}

func (r Run[T]) batchRows() int { return cmp.Or(r.BatchSize, r.Examples.Len()) }

// PathBytes estimates the memory that following the path takes.
func (r Run[T]) PathBytes() int64 {
	states := 5
	if !r.Descends() {
		states += ode.SolverVectors + 2*linalg.TrackerMemory + ode.StepVectors*spanSteps(r.StateBytes())
	}
	return r.Network.Bytes(r.batchRows()) + int64(states)*r.StateBytes()
}

// A Score sums up a Fit.
type Score struct{ Loss, Error, Worst float64 }

func score(fit nn.Fit) (s Score) {
	for _, wrong := range fit.Wrong {
		if wrong {
			s.Error++
		}
	}
	return Score{stat.Mean(fit.Losses, nil), s.Error / float64(len(fit.Wrong)), floats.Max(fit.Losses)}
}

// Scores holds the scores at the start and at each checkpoint. Test is empty without test examples.
type Scores struct{ Train, Test []Score }

// The most memory that a trail may take. A flow's length is not known in advance.
const (
	descentTrailLimit = 1 << 30
	flowTrailLimit    = 192 << 20
)

// Unless a step of descent touches so many times the memory of its state, taking it again is quicker than keeping it.
const trailWorth = 10

// TrailBytes estimates the size of the trail that Train keeps.
func (r Run[T]) TrailBytes() int64 {
	switch size := r.StateBytes() * int64(r.Strides(r.End())); {
	case r.Descends() && size <= descentTrailLimit && r.Network.Bytes(r.batchRows()) >= trailWorth*r.StateBytes():
		return size
	case !r.Descends() && !r.Batched():
		return min(flowTrailLimit, 1000*size)
	}
	return 0
}

// Train follows the path and fills in r.States, and r.Trail if that fits.
func (r *Run[T]) Train(par linalg.Parallel, test data.Examples, progress func(share float64)) (scores Scores, err error) {
	path := NewPath(par, *r)
	if path.Progress = progress; r.TrailBytes() > 0 {
		path.trail = new(Trail[T])
	}
	views := []nn.View[T]{path.See(r.Network.On(par, r.Examples))}
	if test.Len() > 0 {
		views = append(views, path.See(r.Network.On(par, test)))
	}
	record := func(t float64, state []T) error {
		var now []Score
		for i, view := range views {
			if now = append(now, score(view.Evaluate(par, state))); !Finite(now[i].Loss) {
				return r.Diverged(t)
			}
		}
		r.States, scores.Train, scores.Test = append(r.States, slices.Clone(state)), append(scores.Train, now[0]), append(scores.Test, now[1:]...)
		return nil
	}
	if err := record(0, path.state); err != nil {
		return scores, err
	}
	err = path.Walk(func(span *Span[T]) error {
		for _, t := range span.Checkpoints() {
			if err := record(t, span.State(t)); err != nil {
				return err
			}
		}
		return nil
	})
	if path.trail != nil {
		r.Trail = *path.trail
	}
	return scores, err
}
