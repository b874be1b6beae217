package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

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

// Threads share a step of more than sharedWeights, in halves or in parts of about partWeights. A network often gives
// half of a gradient to each of two threads, and each then finds its half in its own cache.
const sharedWeights, partWeights = 1 << 15, 1 << 18

// take has an optimizer take the step, and returns the sum of the weights' absolute changes.
func (s Step[T]) take(par linalg.Parallel, o Optimizer) (length float64) {
	count := len(s.Weights)
	if !isEntrywise(o) || count <= sharedWeights {
		return s.takeWhole(o)
	}
	const line = 16 // Two threads then never write to one line of the cache.
	parts := max(2, count/partWeights)
	size := (count/parts/line + 1) * line
	lengths := make([]float64, parts)
	par.Chunks(count, size, func(from, to int) { lengths[from/size] = s.part(from, to).takeWhole(o) })
	return floats.Sum(lengths)
}

// isEntrywise reports whether an optimizer is known to treat each weight by itself. A plugin's may take norms.
func isEntrywise(o Optimizer) bool {
	switch o.(type) {
	case SGD, *SGD, Adam, *Adam:
		return true
	}
	return false
}

func (s Step[T]) part(from, to int) Step[T] {
	part := Step[T]{
		Number: s.Number, Rate: s.Rate,
		Weights: s.Weights[from:to], Gradient: s.Gradient[from:to], Next: s.Next[from:to],
	}
	for _, slot := range s.Slots {
		part.Slots = append(part.Slots, slot[from:to])
	}
	return part
}

func (s Step[T]) takeWhole(o Optimizer) (length float64) {
	switch step := any(s).(type) {
	case Step[float32]:
		o.Step32(step)
	case Step[float64]:
		o.Step64(step)
	}
	return linalg.Manhattan(s.Next, s.Weights)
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
