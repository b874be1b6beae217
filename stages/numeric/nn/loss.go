package nn

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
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

// Apply scores each row of outputs f against its target, and writes the loss's gradient to the same row of slopes.
func Apply[T linalg.Float](l Loss, examples data.Examples, f, slopes linalg.Matrix[T], fit Fit) {
	if f.Cols > 1 {
		for i, class := range examples.Targets {
			fit.Losses[i], fit.Wrong[i] = applyToSeveral(l, int(class), f.Row(i), slopes.Row(i))
		}
		return
	}
	for i, y := range examples.Targets {
		out := float64(f.Data[i*f.Stride])
		if examples.Classes == 2 {
			y = examples.Sign(i)
			fit.Wrong[i] = (out > 0) != (y > 0)
		}
		if l == Squared {
			fit.Losses[i] = (out - y) * (out - y) / 2
			slopes.Data[i*slopes.Stride] = T(out - y)
		} else {
			fit.Losses[i] = -y * out // The losses of all the margins are taken together, below.
		}
	}
	if l != Squared {
		applyToMargins(l, examples, fit.Losses[:f.Rows], slopes)
	}
}

// applyToMargins replaces each −y·f by its loss.
// The logistic loss is its softplus, and the sigmoid loss the slope of that.
func applyToMargins[T linalg.Float](l Loss, examples data.Examples, losses []float64, slopes linalg.Matrix[T]) {
	var scratch linalg.Scratch[float64]
	defer scratch.Release()
	decay, miss := scratch.Vector(len(losses)), scratch.Vector(len(losses))
	linalg.Decay(decay, losses, -1)
	copy(miss, decay)
	linalg.SoftplusFromDecay(losses, miss, 1)
	for i, slope := range miss {
		if e := decay[i]; l == Sigmoid {
			losses[i], slope = slope, e/((1+e)*(1+e))
		}
		slopes.Data[i*slopes.Stride] = flushed[T](-examples.Sign(i) * slope)
	}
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
