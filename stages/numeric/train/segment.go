package train

import (
	"iter"
	"slices"
	"sort"

	"github.com/boundlab/boundlab/stages/internal/numeric/ode"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Segment is a stretch of a path with one batch: a step of descent, or some steps of a flow.
// It is valid during its visit only.
type Segment[T linalg.Float] struct {
	From, To  float64
	Batch     nn.Objective[T]
	Positions []int // of the batch's rows
	// Opens and Closes mark the first and last segment of an interval: a batch, or else the whole run.
	Opens, Closes bool

	path               *Path[T]
	start, end, within []T // states
	first, last        int // its checkpoints, last excluded
	// rate is the time that a step of descent stands for.
	// If nothing was read off at From, carried is that of the step before.
	rate, carried float64
	odeSteps      []*ode.Step[T]
}

// State returns the state at a time in the segment, until the next call. A step of descent has only its ends.
func (s *Segment[T]) State(t float64) []T {
	switch t {
	case s.From:
		return s.start
	case s.To:
		return s.end
	}
	s.odeSteps[s.stepIndex(t)].At(s.path.par, t, s.within)
	return s.within
}

// stepIndex finds the first of a flow's steps that reaches t.
func (s *Segment[T]) stepIndex(t float64) int {
	return sort.Search(len(s.odeSteps)-1, func(i int) bool { return t <= s.odeSteps[i].To })
}

// Steps counts a flow's steps in the segment.
func (s *Segment[T]) Steps() int { return len(s.odeSteps) }

// Checkpoints yields the index and time of each that lies in the segment.
func (s *Segment[T]) Checkpoints() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for c := s.first; c < s.last; c++ {
			if !yield(c, s.path.run.Checkpoints[c]) {
				return
			}
		}
	}
}

// Samples lists in order the segment's checkpoints, its end, and the middle and end of each of a flow's steps.
func (s *Segment[T]) Samples() []float64 {
	times := append([]float64{s.To}, s.path.run.Checkpoints[s.first:s.last]...)
	for _, step := range s.odeSteps {
		for _, t := range []float64{(step.From + step.To) / 2, step.To} {
			if t < s.To {
				times = append(times, t)
			}
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}
