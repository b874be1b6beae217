package pacbayes

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Adam's constants. Gradients are as small as 1/n, so epsilon is far below its usual value.
const beta1, beta2, epsilon = 0.8, 0.99, 1e-14

// A pace multiplies every rate in one step. It holds their decay, and Adam's correction of its first steps.
type pace float64

func newPace(step int, decay float64) pace {
	t := float64(step + 1)
	return pace(decay * math.Sqrt(1-math.Pow(beta2, t)) / (1 - math.Pow(beta1, t)))
}

// A parameter is an array that Adam moves, with a rate for each row.
type parameter struct {
	value, gradient, first, second matrix
	rates                          []float64
}

func newParameter(rates []float64, cols int) parameter {
	zeros := func() matrix { return linalg.New[float32](len(rates), cols) }
	return parameter{zeros(), zeros(), zeros(), zeros(), rates}
}

// step overwrites the gradient: the new value is written there, and the two then change places.
func (a *parameter) step(p pace) {
	for i, rate := range a.rates {
		linalg.AdamStep(a.gradient.Row(i), a.value.Row(i), a.first.Row(i), a.second.Row(i),
			1-beta1, 1-beta2, epsilon, float32(-rate*float64(p)), 0)
	}
	a.value, a.gradient = a.gradient, a.value
}

// A scalar is one number that Adam moves.
type scalar struct{ value, gradient, first, second float64 }

func (s *scalar) step(p pace, rate float64) {
	s.first += (1 - beta1) * (s.gradient - s.first)
	s.second += (1 - beta2) * (s.gradient*s.gradient - s.second)
	s.value -= rate * float64(p) * s.first / (math.Sqrt(s.second) + epsilon)
}
