package train

import (
	"fmt"
	"math"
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
	// Weights, if known, are those at the start and at each checkpoint. A path that misses them is an error.
	Weights [][]T
	// Trail, if known, is the state after each step of descent, which then need not be computed again.
	Trail [][]T
}

// With returns the same training from the same start, on other examples.
func (r Run[T]) With(examples data.Examples) Run[T] {
	return Run[T]{Schedule: r.Schedule, Network: r.Network, Examples: examples}
}

// StateBytes is the size of one state vector.
func (r Run[T]) StateBytes() int64 {
	return linalg.Bytes[T](len(r.Network.Coordinates().Start()))
}

// PathBytes estimates the memory that following the path takes.
func (r Run[T]) PathBytes() int64 {
	rows, states := r.Examples.Len(), 4
	if r.Batched() {
		rows = r.BatchSize
	}
	if !r.Descends() {
		states += ode.SolverVectors + ode.StepVectors*spanSteps(r.StateBytes())
	}
	return r.Network.Bytes(rows) + int64(states)*r.StateBytes()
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

// trailLimit is the most memory that a trail may take.
const trailLimit = 1 << 30

// TrailBytes is the size of the trail that Train keeps.
func (r Run[T]) TrailBytes() int64 {
	if size := r.StateBytes() * int64(r.Strides(r.End())); r.Descends() && size <= trailLimit {
		return size
	}
	return 0
}

// Train follows the path and fills in r.Weights, and r.Trail if that fits.
func (r *Run[T]) Train(par linalg.Parallel, test data.Examples, progress func(share float64)) (scores Scores, err error) {
	path := NewPath(par, *r)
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
		r.Weights, scores.Train, scores.Test = append(r.Weights, path.Weights(state)), append(scores.Train, now[0]), append(scores.Test, now[1:]...)
		return nil
	}
	if err := record(0, path.state); err != nil {
		return scores, err
	}
	keepTrail := r.TrailBytes() > 0
	err = path.Walk(func(span *Span[T]) error {
		progress(span.To / r.End())
		if keepTrail {
			r.Trail = append(r.Trail, slices.Clone(span.End))
		}
		if span.Checkpoint < 0 {
			return nil
		}
		return record(span.To, span.End)
	})
	return scores, err
}

// Finite reports whether x is a number.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A Divergence says that training overflowed.
type Divergence struct {
	At     float64
	advice string
}

func (d Divergence) Error() string { return fmt.Sprintf("diverged at t = %.6g: %s", d.At, d.advice) }

// Diverged is the error for an overflow at time t.
func (s Schedule) Diverged(t float64) error {
	if s.Descends() && t > 0 {
		return Divergence{t, "lower rate, or scale the data down"}
	}
	return Divergence{t, "scale the data down, or set precision: float64"}
}
