package train

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Optimizer turns gradients into steps. Its exported fields are its settings, and it holds nothing else.
type Optimizer interface {
	// Slots is how many vectors it carries from step to step. They start at zero, and are stored with each checkpoint.
	Slots() int
	// FollowsGradient reports whether a step is −rate·gradient, so that the loss path kernel describes the path.
	FollowsGradient() bool
	Step32(Step[float32])
	Step64(Step[float64])
}

// A Step is what an optimizer works on. Its vectors are equally long, and their order means nothing.
type Step[T linalg.Float] struct {
	Number  int // from 1
	Rate    float64
	Weights []T // must not be changed
	Slots   [][]T
	// Next takes the new weights. It shares its memory with Gradient, so read an entry before writing it.
	Gradient, Next []T
}

func (s Step[T]) takenBy(o Optimizer) {
	switch step := any(s).(type) {
	case Step[float32]:
		o.Step32(step)
	case Step[float64]:
		o.Step64(step)
	}
}

// SGD is PyTorch's optimizer of that name, without dampening. Its slot is the velocity.
type SGD struct {
	Momentum, WeightDecay float64
	Nesterov              bool
}

// Slots implements Optimizer.
func (o SGD) Slots() int {
	if o.Momentum == 0 {
		return 0
	}
	return 1
}

// FollowsGradient implements Optimizer.
func (o SGD) FollowsGradient() bool { return o.Momentum == 0 && o.WeightDecay == 0 }

// Step32 implements Optimizer.
func (o SGD) Step32(s Step[float32]) { stepSGD(o, s) }

// Step64 implements Optimizer.
func (o SGD) Step64(s Step[float64]) { stepSGD(o, s) }

func stepSGD[T linalg.Float](o SGD, s Step[T]) {
	switch {
	case o.Momentum == 0:
		linalg.PlainStep(s.Next, s.Weights, T(o.WeightDecay), T(-s.Rate))
	case o.Nesterov:
		linalg.MomentumStep(s.Next, s.Weights, s.Slots[0], T(o.WeightDecay), T(o.Momentum), T(-s.Rate), 1, T(o.Momentum))
	default:
		linalg.MomentumStep(s.Next, s.Weights, s.Slots[0], T(o.WeightDecay), T(o.Momentum), T(-s.Rate), 0, 1)
	}
}

// Adam is PyTorch's AdamW. Its slots are the running means of the gradient and of its square.
type Adam struct{ Beta1, Beta2, Epsilon, WeightDecay float64 }

// Slots implements Optimizer.
func (Adam) Slots() int { return 2 }

// FollowsGradient implements Optimizer.
func (Adam) FollowsGradient() bool { return false }

// Step32 implements Optimizer.
func (o Adam) Step32(s Step[float32]) { stepAdam(o, s) }

// Step64 implements Optimizer.
func (o Adam) Step64(s Step[float64]) { stepAdam(o, s) }

func stepAdam[T linalg.Float](o Adam, s Step[T]) {
	// The means start at zero, and these undo that bias.
	first := 1 - math.Pow(o.Beta1, float64(s.Number))
	second := math.Sqrt(1 - math.Pow(o.Beta2, float64(s.Number)))
	linalg.AdamStep(s.Next, s.Weights, s.Slots[0], s.Slots[1],
		T(1-o.Beta1), T(1-o.Beta2), T(o.Epsilon*second), T(-s.Rate*second/first), T(-s.Rate*o.WeightDecay))
}
