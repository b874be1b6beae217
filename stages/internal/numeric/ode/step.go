package ode

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// StepVectors is how many vectors a Step holds.
const StepVectors = 3

// A Step is the solution over [From, To]. It shares its end with the next step, or else with the solver,
// so it must be released before them.
type Step[T linalg.Float] struct {
	From, To float64
	terms    [5][]T // the two ends, their slopes, and a quartic correction
	scratch  linalg.Scratch[T]
}

// At writes the solution at time t to y, with fourth-order accuracy.
func (s *Step[T]) At(par linalg.Parallel, t float64, y []T) {
	h := s.To - s.From
	u := (t - s.From) / h
	v := 1 - u
	blend := u * u * (3 - 2*u)
	weights := []float64{1 - blend, blend, h * u * v * v, -h * u * u * v, h * u * u * v * v}
	linalg.Combine(par, y, nil, 1, weights, s.terms[:])
}

// Release gives back the step's memory.
func (s *Step[T]) Release() { s.scratch.Release() }
