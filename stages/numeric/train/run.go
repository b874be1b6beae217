package train

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/internal/numeric/ode"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Run is a network, its training examples and its schedule.
type Run[T linalg.Float] struct {
	Schedule
	Network  nn.Network[T]
	Examples data.Examples
	Shelf    Shelf // if there is one, Train takes up a descent where an earlier call left it
	// TrailRoom is the most bytes that Train may keep in a trail.
	TrailRoom int64

	// The rest is known once the run has been trained.

	// States holds the state at the start and at each checkpoint, followed by the optimizer's where a replay needs it.
	States    [][]T
	Landmarks []Landmark
	Traces    map[float64]float64 // as in Evidence
	Trail     Trail[T]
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

// Footprint is the network's on one batch.
func (r Run[T]) Footprint() nn.Footprint {
	return r.Network.Footprint(cmp.Or(r.BatchSize, r.Examples.Len()))
}

// PathBytes estimates the memory that following the path takes.
func (r Run[T]) PathBytes() int64 {
	size := r.Footprint()
	states := 7 // the present, the next, the optimizer's slots, and room to work in
	if !r.Descends() {
		states += ode.SolverVectors + 2*linalg.TrackerMemory + ode.StepVectors*segmentSteps(size.State)
	}
	return size.Gradient + int64(states)*size.State
}

// A Score sums up a Fit.
type Score struct {
	Loss, Error float64
	Variance    float64 // of the rows' losses
}

func score(fit nn.Fit) (s Score) {
	for _, wrong := range fit.Wrong {
		if wrong {
			s.Error++
		}
	}
	s.Error /= float64(len(fit.Wrong))
	s.Loss, s.Variance = stat.Mean(fit.Losses, nil), stat.PopVariance(fit.Losses, nil)
	return s
}

// Scores holds the scores at the start and at each checkpoint. Test is empty without test examples.
type Scores struct{ Train, Test []Score }

// flowTrailRoom is the most bytes that a flow's trail may take.
func (r Run[T]) flowTrailRoom() int64 {
	const limit = 192 << 20 // A flow's length is not known in advance.
	return min(r.TrailRoom, limit)
}

// flowTrailStates is a generous guess at the vectors in a flow's trail, for a small network.
const flowTrailStates = 1000

// Unless a step of descent touches so many times the memory of its state, taking it again is quicker than keeping it.
const trailWorth = 10

// TrailBytes estimates the size of the trail that Train keeps.
func (r Run[T]) TrailBytes() int64 {
	step := r.Footprint()
	size := step.State * int64(r.Strides(r.End()))
	switch {
	case r.Descends() && size <= r.TrailRoom && step.Gradient >= trailWorth*step.State:
		return size
	case !r.Descends() && !r.Batched():
		return min(r.flowTrailRoom(), flowTrailStates*size)
	}
	return 0
}

// Train follows the path and fills in r.States and r.Landmarks, and r.Trail if that fits.
// With UntilLoss, it may end r.Checkpoints early.
func (r *Run[T]) Train(par linalg.Parallel, test data.Examples, report func(share float64)) (Scores, Evidence, error) {
	path := NewPath(par, *r)
	path.Progress, path.OnlyCheckpoints = report, true
	witness := newWitness(path)
	done := progress[T]{Losses: witness.losses}
	resumable := r.Shelf != nil && r.Descends()
	kept := new(progress[T])
	if resumable && r.Shelf.Recall(kept, r.Accuracy) {
		done = *kept
		witness.losses = done.Losses
		path.resumeAt(done.States)
	} else if r.TrailBytes() > 0 {
		path.trail = new(Trail[T])
	}
	path.survey = &done.Survey

	var tested nn.View[T]
	if test.Len() > 0 {
		tested = path.On(test)
	}
	err := witness.observe(func(t float64, state []T, fit nn.Fit) error {
		midway := 0 < t && t < path.run.End()
		stored := slices.Clone(state)
		if midway {
			stored = append(stored, path.slots...)
		}
		done.States = append(done.States, stored)
		done.Scores.Train = append(done.Scores.Train, score(fit))
		if tested != nil {
			own := score(tested.Evaluate(par, state))
			done.Scores.Test = append(done.Scores.Test, own)
			if !Finite(own.Loss) {
				return r.Diverged(t)
			}
		}
		if resumable && midway && r.Shelf.Due() {
			return r.Shelf.Keep(&done, r.Accuracy)
		}
		return nil
	})
	r.Checkpoints = path.run.Checkpoints
	r.States = done.States
	r.Landmarks = done.Survey.Landmarks
	if err == nil && BlewUp(done.Scores.Train[0].Loss, done.Scores.Train[len(r.Checkpoints)].Loss) {
		err = r.Diverged(r.End())
	}
	if path.trail != nil {
		r.Trail = *path.trail
	}
	return done.Scores, witness.Evidence, err
}

// Score returns the scores of the states of a run that was trained elsewhere.
func (r Run[T]) Score(par linalg.Parallel, test data.Examples, progress func(share float64)) (scores Scores) {
	done := 0
	scoreOn := func(examples data.Examples) (list []Score) {
		view := r.Network.On(par, examples)
		for _, state := range r.States {
			list = append(list, score(view.Evaluate(par, state)))
			done++
			progress(float64(done) / float64(2*len(r.States)))
		}
		return list
	}
	scores.Train = scoreOn(r.Examples)
	if test.Len() > 0 {
		scores.Test = scoreOn(test)
	}
	return scores
}

// Twin returns the evidence of the same flow with a digit less, as far as that gets.
func (r Run[T]) Twin(par linalg.Parallel) Evidence {
	twin := r.With(r.Examples)
	twin.Digits--
	twin.Checkpoints = r.witnesses()
	witness := newWitness(NewPath(par, twin))
	if witness.observe(func(float64, []T, nn.Fit) error { return nil }) != nil {
		return Evidence{} // which agrees with no other
	}
	return witness.Evidence
}
