// Package ode integrates y′ = f(y) by adaptive Runge–Kutta pairs with dense output. It takes Dormand and
// Prince's until the problem turns stiff, and then stabilized ones, which suit a gradient flow's real spectrum.
// Start at Solver.Step.
package ode

import (
	"errors"
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// errDiverged means that the solution overflowed, or changes faster than time can be resolved.
var errDiverged = errors.New("diverged")

// SolverVectors is the most vectors that a Solver holds.
var SolverVectors = len(pairs[len(pairs)-1].stages) + 6

// margin allows for a rate that grows within a step, and that the power method finds from below.
const margin = 1.2

// The size of the next step follows Gustafsson's PI controller, with Hairer's constants for a pair of order five.
const (
	safety       = 0.9
	errorPower   = 0.17
	historyPower = 0.04
	leastRatio   = 1e-4 // An error that is smaller, beside the allowed one, counts as this in the history.
	mostGrowth   = 10
	// hugeRatio is an error so far above the allowed one that the method's order says nothing of it.
	hugeRatio = 1e5
	// stretch is how much longer a step may get to reach the end, so that no sliver is left.
	stretch = 1.05
)

// A Pace is what a solver has learnt of its problem. The zero value lets it find out.
type Pace struct {
	Size float64 // of the next step, as far as accuracy goes
	Rate float64 // of the fastest decay, while that limits the steps; else zero
}

// A Solver advances one solution. A step's error is held below the tolerance
// times the distance travelled from the start, so a large start hides nothing.
type Solver[T linalg.Float] struct {
	Pace
	// Smooth, if set, must approve each step. It can see a feature of the field that lies between a step's stages.
	Smooth func(*Step[T]) bool
	// Slack, if set, multiplies the tolerance of a step of length h, so long after the start.
	Slack func(h, elapsed float64) float64
	// Longest limits a step.
	Longest float64

	par          linalg.Parallel
	field        func(y, slope []T)
	tolerance    float64
	from, now    float64
	here, next   point[T]
	origin, work []T
	inner        [][]T // the slopes between a step's ends
	fastest      []T   // the direction that decays at the rate
	travelled    float64
	lastRatio    float64
	scratch      linalg.Scratch[T]
}

// A point is a state and its slope.
type point[T linalg.Float] struct {
	y, slope   []T
	correction []T // of the dense output, in the step that starts here
	scratch    linalg.Scratch[T]
}

func newPoint[T linalg.Float](size int) (p point[T]) {
	p.y, p.slope = p.scratch.Vector(size), p.scratch.Vector(size)
	return p
}

// New starts a solution at (from, start).
func New[T linalg.Float](
	par linalg.Parallel, field func(y, slope []T), from float64, start []T, tolerance float64,
) *Solver[T] {
	s := &Solver[T]{
		Longest: math.Inf(1), par: par, field: field, tolerance: tolerance,
		from: from, now: from, here: newPoint[T](len(start)), lastRatio: leastRatio,
	}
	s.origin, s.work = s.scratch.Vector(len(start)), s.scratch.Vector(len(start))
	copy(s.origin, start)
	copy(s.here.y, start)
	field(s.here.y, s.here.slope)
	return s
}

// Release gives back the solver's memory.
func (s *Solver[T]) Release() {
	s.scratch.Release()
	s.here.scratch.Release()
}

// Step takes one accepted step that does not pass end.
func (s *Solver[T]) Step(end float64) (*Step[T], error) {
	s.next = newPoint[T](len(s.origin))
	if s.Size == 0 {
		s.Size = s.firstSize(end - s.now)
	}
	for growth := float64(mostGrowth); ; growth = 1 { // A step does not grow after a rejection.
		s.Size = min(s.Size, s.Longest)
		if s.now+stretch*s.Size >= end {
			s.Size = end - s.now
		}
		p, h := cheapest(s.Size, s.Rate*margin)
		to := s.now + h
		if h == end-s.now {
			to = end
		}
		if !(to > s.now) {
			return nil, errDiverged
		}
		slopes := s.attempt(p, h)
		ratio, stiff := s.measureError(p, h, slopes)
		var step *Step[T]
		if ratio <= 1 {
			step = s.accept(p, to, slopes)
		}
		switch {
		case step != nil:
			// Weighing in the last error damps the oscillation of sizes.
			s.Size = h * min(growth, safety*math.Pow(ratio, -errorPower)*math.Pow(s.lastRatio, historyPower))
			s.lastRatio = max(ratio, leastRatio)
		case ratio <= 1: // It was accurate, but not smooth.
			s.Size = h / 2
		case ratio < hugeRatio:
			s.Size = h * safety * math.Pow(ratio, -0.2)
		default: // The error is huge, or NaN.
			s.Size = h / 10
		}
		if (stiff || s.Rate > 0) && s.now < end && ratio < math.Inf(1) {
			s.measureRate(step == nil)
		}
		if step != nil {
			return step, nil
		}
	}
}

// firstSize estimates how fast the slope changes, from one short Euler step.
func (s *Solver[T]) firstSize(remaining float64) float64 {
	speed := linalg.Norm(s.here.slope)
	if speed == 0 {
		return remaining
	}
	h := min(remaining, 0.01/speed)
	s.respond(s.here.slope, h, s.next.slope)
	return min(remaining, 1000*h, 3*math.Pow(s.tolerance, 0.25)*h*speed/linalg.Norm(s.next.slope))
}

// respond writes how the slope changes with a move of scale·direction, which it may overwrite.
func (s *Solver[T]) respond(direction []T, scale float64, change []T) {
	linalg.Combine(s.par, s.work, s.here.y, scale, []float64{1}, [][]T{direction})
	s.field(s.work, change)
	linalg.Axpy(change, s.here.slope, -1)
}

// attempt computes a step of size h into next, and returns the slopes of its stages.
func (s *Solver[T]) attempt(p *pair, h float64) [][]T {
	for len(s.inner) < len(p.stages)-1 {
		s.inner = append(s.inner, s.scratch.Vector(len(s.origin)))
	}
	slopes := slices.Concat([][]T{s.here.slope}, s.inner[:len(p.stages)-1], [][]T{s.next.slope})
	for stage, weights := range p.stages {
		linalg.Combine(s.par, s.next.y, s.here.y, h, weights, slopes)
		s.field(s.next.y, slopes[stage+1])
	}
	return slopes
}

// measureError returns the attempt's error over the allowed one, and leaves that error in work.
// The step looks stiff if the error's slopes differ by much more than its states do.
func (s *Solver[T]) measureError(p *pair, h float64, slopes [][]T) (ratio float64, stiff bool) {
	size := func(base []T, scale float64, weights []float64, vectors [][]T) float64 {
		linalg.Combine(s.par, s.work, base, scale, weights, vectors)
		return linalg.Norm(s.work)
	}
	travelled := max(size(s.next.y, -1, []float64{1}, [][]T{s.origin}), h*linalg.Norm(s.here.slope)/100)
	offset := size(nil, h, p.offsets(), slopes)
	estimate := size(nil, h, p.errors, slopes)
	switch {
	case math.IsInf(travelled, 0):
		return math.NaN(), false
	case estimate == 0:
		return 0, false
	}
	ratio = estimate / (s.tolerance * travelled)
	if s.Slack != nil {
		ratio /= s.Slack(h, s.now-s.from)
	}
	if ratio <= 1 {
		s.travelled = travelled
	}
	return ratio, estimate > dormandPrince.reach*offset
}

// measureRate takes a step of the power method. It starts from the last error, which is mostly what decays fastest.
func (s *Solver[T]) measureRate(rejected bool) {
	fresh := s.fastest == nil
	if fresh {
		s.fastest = s.scratch.Vector(len(s.origin))
	}
	if fresh || rejected || s.Rate == 0 {
		copy(s.fastest, s.work)
	}
	// A shorter move would measure rounding, or the kinks of a field that has them.
	move := max(math.Sqrt(s.tolerance)*s.travelled/3, 100*linalg.Epsilon[T]()*linalg.Norm(s.here.y))
	s.respond(s.fastest, move/linalg.Norm(s.fastest), s.fastest)
	s.Rate = linalg.Norm(s.fastest) / move
	limitsSteps := s.Rate*s.Size > dormandPrince.reach/margin && s.Rate < math.Inf(1)
	if !limitsSteps {
		s.Rate = 0
	}
}

// accept hands the present point over to the step. It returns nil if the step is not smooth.
func (s *Solver[T]) accept(p *pair, to float64, slopes [][]T) *Step[T] {
	if s.here.correction == nil {
		s.here.correction = s.here.scratch.Vector(len(s.origin))
	}
	linalg.Combine(s.par, s.here.correction, nil, 1, p.dense, slopes)
	step := &Step[T]{From: s.now, To: to, scratch: s.here.scratch}
	step.terms = [5][]T{s.here.y, s.next.y, s.here.slope, s.next.slope, s.here.correction}
	if s.Smooth != nil && !s.Smooth(step) {
		return nil
	}
	s.now, s.here = to, s.next
	return step
}
