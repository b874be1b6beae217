package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An objective returns its value, which may be +Inf, and a function that gives its gradient there.
// The gradient costs twice what the value does, and can be had only until the objective's next call.
type objective func(x []float64) (value float64, gradient func() []float64)

// A search is the state of the BFGS method. Unlike gonum's, it can go on to a similar objective with the curvature
// that it has learned, and it converges where rounding makes the objective rough.
type search struct {
	x       []float64
	value   float64
	inverse matrix // the estimate of the inverse Hessian
}

const (
	// maxSteps is only a guard against a search that creeps on.
	maxSteps = 150
	// longestStep bounds the change in any parameter. They are logarithms, so this is a factor of seven.
	longestStep = 2
	// A step that fails is cut to a third, up to so many times.
	maxCuts = 6
	// The search ends after slowSteps in a row that each gain less than its tolerance.
	slowSteps = 3
	// roughness is how far rounding can move the loss when the noise is at its floor.
	roughness = 0.5
)

// newSearch starts at x, with a diagonal inverse Hessian.
func newSearch(x, diagonal []float64) search {
	inverse := linalg.New[float64](len(x), len(x))
	for i, entry := range diagonal {
		inverse.Row(i)[i] = entry
	}
	return search{x: x, inverse: inverse}
}

// minimize returns the search as it ends. Its value is +Inf only if that at the start is.
func (s search) minimize(f objective, tolerance float64) search {
	value, gradientAt := f(s.x)
	s.value = value
	s.inverse = s.inverse.Clone() // The caller's search stays as it was.
	if math.IsInf(value, 1) {
		return s
	}
	gradient, slow := gradientAt(), 0
	for range maxSteps {
		step := s.times(gradient)
		longest := floats.Norm(step, math.Inf(1))
		floats.Scale(-min(1, longestStep/longest), step)
		next := s.advance(f, step, gradient)
		if next == nil {
			break
		}
		s.learn(step, floats.SubTo(slices.Clone(next), next, gradient))
		gain := -(floats.Dot(gradient, step) + floats.Dot(next, step)) / 2
		gradient = next
		slow++
		if gain > tolerance {
			slow = 0
		}
		if slow == slowSteps {
			break
		}
	}
	return s
}

// advance cuts the step until it gains, takes it, and returns the gradient where it ends, or nil if no step gains.
// A change in the loss within its roughness says nothing. The slopes at the two ends then decide, as in the
// approximate Wolfe conditions of Hager and Zhang.
func (s *search) advance(f objective, step, gradient []float64) []float64 {
	const overshoot = 0.9 // At 1 the step would end as high as it began, on a parabola.
	for range maxCuts {
		x := floats.AddTo(slices.Clone(s.x), s.x, step)
		value, gradientAt := f(x)
		if value <= s.value+roughness {
			next := gradientAt()
			clearlyLower := value < s.value-roughness
			lowerBySlopes := floats.Dot(next, step) < -overshoot*floats.Dot(gradient, step)
			if clearlyLower || lowerBySlopes {
				s.x, s.value = x, value
				return next
			}
		}
		floats.Scale(1./3, step)
	}
	return nil
}

// times multiplies by the inverse Hessian.
func (s search) times(v []float64) []float64 {
	product := make([]float64, len(v))
	for i := range product {
		product[i] = linalg.Dot(s.inverse.Row(i), v)
	}
	return product
}

// learn is the BFGS update, from a step and the change in the gradient over it.
func (s search) learn(step, change []float64) {
	const leastCurvature = 1e-10 // With less, the estimate would not stay positive definite.
	curvature := floats.Dot(step, change)
	if curvature < leastCurvature {
		return
	}
	image := s.times(change)
	weight := 1 + floats.Dot(change, image)/curvature
	for i := range step {
		linalg.Axpy(s.inverse.Row(i), step, (weight*step[i]-image[i])/curvature)
		linalg.Axpy(s.inverse.Row(i), image, -step[i]/curvature)
	}
}
