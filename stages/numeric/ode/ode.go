// Package ode integrates y′ = f(y) with the Dormand–Prince 5(4) pair and its dense output.
package ode

import (
	"errors"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// ErrDiverged means that the solution overflowed, or changes faster than time can be resolved.
var ErrDiverged = errors.New("diverged")

var (
	stageWeights = [][]float64{
		{1. / 5},
		{3. / 40, 9. / 40},
		{44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	}
	errorWeights = []float64{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40}
	denseWeights = []float64{
		-12715105075. / 11282082432, 0, 87487479700. / 32700410799, -10690763975. / 1880347072,
		701980252875. / 199316789632, -1453857185. / 822651844, 69997945. / 29380423,
	}
)

// Vectors that a Solver holds, and that each of its steps adds.
const (
	SolverVectors = 10
	StepVectors   = 5
)

// A Solver advances one solution. A step's error is held below the tolerance
// times the distance travelled from the start, so a large start hides nothing.
type Solver[T linalg.Float] struct {
	// Size is the next step size to try. Zero lets the solver choose.
	Size float64

	par             linalg.Parallel
	field           func(y, slope []T)
	tolerance, now  float64
	origin, y, next []T
	slopes          [][]T
	lastError       float64
	scratch         linalg.Scratch[T]
}

// New starts a solution at (from, start).
func New[T linalg.Float](par linalg.Parallel, field func(y, slope []T), from float64, start []T, tolerance float64) *Solver[T] {
	s := &Solver[T]{par: par, field: field, tolerance: tolerance, now: from, lastError: 1e-4}
	s.origin, s.y, s.next = s.scratch.Vector(len(start)), s.scratch.Vector(len(start)), s.scratch.Vector(len(start))
	copy(s.origin, start)
	copy(s.y, start)
	for range errorWeights {
		s.slopes = append(s.slopes, s.scratch.Vector(len(start)))
	}
	field(s.y, s.slopes[0])
	return s
}

// Release gives back the solver's memory.
func (s *Solver[T]) Release() { s.scratch.Release() }

// Step takes one accepted step that does not pass end.
func (s *Solver[T]) Step(end float64) (*Step[T], error) {
	if s.Size == 0 {
		s.Size = s.firstSize(end - s.now)
	}
	for growth := 10.0; ; growth = 1 {
		h, to := s.Size, s.now+s.Size
		if s.now+1.05*h >= end {
			h, to = end-s.now, end
		}
		if !(to > s.now) {
			return nil, ErrDiverged
		}
		ratio := s.attempt(h)
		if ratio <= 1 {
			// Weighing in the last error damps the oscillation of sizes on stiff problems.
			s.Size = h * min(growth, 0.9*math.Pow(ratio, -0.17)*math.Pow(s.lastError, 0.04))
			s.lastError = max(ratio, 1e-4)
			return s.accept(to), nil
		}
		if s.Size = h / 10; ratio < 1e5 { // and so not NaN
			s.Size = h * 0.9 * math.Pow(ratio, -0.2)
		}
	}
}

// firstSize estimates how fast the slope changes, from one short Euler step.
func (s *Solver[T]) firstSize(span float64) float64 {
	speed := norm(s.slopes[0])
	if speed == 0 {
		return span
	}
	h := min(span, 0.01/speed)
	combine(s.par, s.next, s.y, h, []float64{1}, s.slopes)
	s.field(s.next, s.slopes[1])
	linalg.Axpy(s.slopes[1], s.slopes[0], -1)
	rate := norm(s.slopes[1]) / (h * speed)
	return min(span, 1000*h, 4*math.Pow(s.tolerance, 0.25)/rate)
}

// attempt computes a step of size h into next, and returns its error over the allowed one.
func (s *Solver[T]) attempt(h float64) float64 {
	for stage, weights := range stageWeights {
		combine(s.par, s.next, s.y, h, weights, s.slopes)
		s.field(s.next, s.slopes[stage+1])
	}
	work := s.slopes[1] // no later formula uses the second stage
	combine(s.par, work, nil, h, errorWeights, s.slopes)
	estimate := norm(work)
	combine(s.par, work, s.next, -1, []float64{1}, [][]T{s.origin})
	travelled := max(norm(work), h*norm(s.slopes[0])/100)
	switch {
	case math.IsInf(travelled, 0):
		return math.NaN()
	case estimate == 0:
		return 0
	}
	return estimate / (s.tolerance * travelled)
}

func (s *Solver[T]) accept(to float64) *Step[T] {
	step := &Step[T]{From: s.now, To: to}
	for i := range step.terms {
		step.terms[i] = step.scratch.Vector(len(s.y))
	}
	copy(step.terms[0], s.y)
	copy(step.terms[1], s.next)
	copy(step.terms[2], s.slopes[0])
	copy(step.terms[3], s.slopes[6])
	combine(s.par, step.terms[4], nil, 1, denseWeights, s.slopes)
	s.now, s.y, s.next = to, s.next, s.y
	s.slopes[0], s.slopes[6] = s.slopes[6], s.slopes[0] // the last stage is the next step's first
	return step
}

// A Step is the solution over [From, To].
type Step[T linalg.Float] struct {
	From, To float64
	terms    [StepVectors][]T // the two ends, their slopes, and a quartic correction
	scratch  linalg.Scratch[T]
}

// At writes the solution at time t to y, with fourth-order accuracy.
func (s *Step[T]) At(par linalg.Parallel, t float64, y []T) {
	h := s.To - s.From
	u := (t - s.From) / h
	v := 1 - u
	blend := u * u * (3 - 2*u)
	combine(par, y, nil, 1, []float64{1 - blend, blend, h * u * v * v, -h * u * u * v, h * u * u * v * v}, s.terms[:])
}

// Release gives back the step's memory.
func (s *Step[T]) Release() { s.scratch.Release() }

// combine sets y to base + scale·Σ weights[i]·vectors[i]. The base comes last, so that small terms are not lost in it.
func combine[T linalg.Float](par linalg.Parallel, y, base []T, scale float64, weights []float64, vectors [][]T) {
	const cached = 2048 // this much of y stays in the first-level cache
	first := slices.IndexFunc(weights, func(w float64) bool { return w != 0 })
	par.Chunks(len(y), 64*cached, func(start, end int) {
		for from := start; from < end; from += cached {
			part := y[from:min(end, from+cached)]
			linalg.Scale(part, vectors[first][from:], T(scale*weights[first]))
			for i := first + 1; i < len(weights); i++ {
				if weights[i] != 0 {
					linalg.Axpy(part, vectors[i][from:], T(scale*weights[i]))
				}
			}
			if base != nil {
				linalg.Add(part, part, base[from:])
			}
		}
	})
}

func norm[T linalg.Float](x []T) float64 { return math.Sqrt(linalg.Dot(x, x)) }
