package nn

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Loss compares a network's outputs with a target.
type Loss string

// The losses.
const (
	Logistic     Loss = "logistic"      // ln(1 + e^(−yf))
	Sigmoid      Loss = "sigmoid"       // 1/(1 + e^(yf))
	CrossEntropy Loss = "cross_entropy" // −ln softmax(f)_y
	Squared      Loss = "squared"       // ½‖f − y‖²
)

// Suits reports whether the loss is defined for so many classes; zero means numbers.
func (l Loss) Suits(classes int) bool {
	return l == Squared && classes != 1 || classes == 2 || l == CrossEntropy && classes > 2
}

// Outputs is the number of outputs that the loss needs.
func (l Loss) Outputs(classes int) int {
	if l == CrossEntropy || classes > 2 {
		return classes
	}
	return 1
}

// Lipschitz bounds the norm of the loss's gradient in the outputs, if anything does.
func (l Loss) Lipschitz() (rho float64, bounded bool) {
	rho, bounded = map[Loss]float64{Logistic: 1, Sigmoid: 0.25, CrossEntropy: math.Sqrt2}[l]
	return rho, bounded
}

// Apply returns the loss of outputs f and whether they name the wrong class, and writes its gradient to slope.
func Apply[T linalg.Float](l Loss, classes int, target float64, f, slope []T) (loss float64, wrong bool) {
	if len(f) > 1 {
		return applyToSeveral(l, int(target), f, slope)
	}
	y, out := target, float64(f[0])
	if classes == 2 {
		y = 2*target - 1
		wrong = (out > 0) != (y > 0)
	}
	if l == Squared {
		slope[0] = T(out - y)
		return (out - y) * (out - y) / 2, wrong
	}
	margin := y * out
	e := math.Exp(-math.Abs(margin))
	miss := 1 / (1 + e)
	if margin > 0 {
		miss *= e
	}
	if l == Sigmoid {
		slope[0] = flushed[T](-y * e / ((1 + e) * (1 + e)))
		return miss, wrong
	}
	slope[0] = flushed[T](-y * miss)
	return max(-margin, 0) + math.Log1p(e), wrong
}

func applyToSeveral[T linalg.Float](l Loss, class int, f, slope []T) (loss float64, wrong bool) {
	top := slices.Max(f)
	wrong = slices.Index(f, top) != class
	if l == Squared {
		copy(slope, f)
		slope[class]--
		return linalg.Dot(slope[:len(f)], slope) / 2, wrong
	}
	// The true class is kept out of the sum, so that a small loss keeps its digits.
	own, others := math.Exp(float64(f[class]-top)), 0.0
	for k, out := range f {
		if k != class {
			e := math.Exp(float64(out - top))
			slope[k], others = T(e), others+e
		}
	}
	slope[class] = T(-others)
	for k := range f {
		slope[k] = flushed[T](float64(slope[k]) / (own + others))
	}
	return float64(top-f[class]) + math.Log1p(own-1+others), wrong
}

// flushed drops slopes so small that their products would be denormal.
func flushed[T linalg.Float](x float64) T {
	if eps := linalg.Epsilon[T](); math.Abs(x) < eps*eps*eps {
		return 0
	}
	return T(x)
}
