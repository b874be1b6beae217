package nn

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Loss compares a network's outputs with a target.
type Loss string

// The losses of outputs f. With one output and two classes, y is −1 or +1. With several, it is a class or its one-hot.
const (
	Logistic     Loss = "logistic"      // ln(1 + e^(−yf))
	Sigmoid      Loss = "sigmoid"       // 1/(1 + e^(yf))
	CrossEntropy Loss = "cross_entropy" // −ln softmax(f)_y
	Squared      Loss = "squared"       // ½‖f − y‖²
)

// Suits reports whether the loss is defined for a number of classes. Zero means that the targets are numbers.
func (l Loss) Suits(classes int) bool {
	switch l {
	case Squared:
		return classes != 1
	case CrossEntropy:
		return classes >= 2
	}
	return classes == 2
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
	switch l {
	case Logistic:
		return 1, true
	case Sigmoid:
		return 0.25, true
	case CrossEntropy:
		return math.Sqrt2, true
	}
	return 0, false
}

// Apply scores each row of outputs f against its target, and writes the loss's gradient to the same row of slopes.
func Apply[T linalg.Float](l Loss, examples data.Examples, f, slopes linalg.Matrix[T], fit Fit) {
	if f.Cols > 1 {
		for i, label := range examples.Targets {
			fit.Losses[i], fit.Wrong[i] = applyToSeveral(l, int(label), f.Row(i), slopes.Row(i))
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
// The logistic loss is the softplus of that, and the sigmoid loss is its sigmoid.
func applyToMargins[T linalg.Float](l Loss, examples data.Examples, losses []float64, slopes linalg.Matrix[T]) {
	var scratch linalg.Scratch[float64]
	defer scratch.Release()
	decay := scratch.Vector(len(losses)) // e^(−|y·f|), which cannot overflow
	linalg.Decay(decay, losses, -1)
	sigmoids := scratch.Vector(len(losses))
	copy(sigmoids, decay)
	linalg.SoftplusFromDecay(losses, sigmoids, 1)
	for i, sigmoid := range sigmoids {
		slope := sigmoid
		if l == Sigmoid {
			losses[i] = sigmoid
			slope = sigmoidSlope(decay[i])
		}
		slopes.Data[i*slopes.Stride] = flushed[T](-examples.Sign(i) * slope)
	}
}

// sigmoidSlope is the sigmoid's derivative at x, given e^(−|x|).
func sigmoidSlope(decay float64) float64 { return decay / ((1 + decay) * (1 + decay)) }

// applyToSeveral scores one row that has an output for each class.
func applyToSeveral[T linalg.Float](l Loss, label int, f, slope []T) (loss float64, wrong bool) {
	top := slices.Max(f)
	wrong = slices.Index(f, top) != label
	if l == Squared {
		copy(slope, f)
		slope[label]--
		return linalg.Dot(slope[:len(f)], slope) / 2, wrong
	}
	// The label's own term is kept out of the sum, so that a small loss keeps its digits.
	own := math.Exp(float64(f[label] - top))
	others := 0.0
	for k, out := range f {
		if k != label {
			term := math.Exp(float64(out - top))
			slope[k] = T(term)
			others += term
		}
	}
	slope[label] = T(-others)
	for k := range f {
		slope[k] = flushed[T](float64(slope[k]) / (own + others))
	}
	return float64(top-f[label]) + math.Log1p(own-1+others), wrong
}

// flushed drops slopes so small that their products would be denormal, which processors are very slow at.
func flushed[T linalg.Float](x float64) T {
	eps := linalg.Epsilon[T]()
	if math.Abs(x) < eps*eps*eps {
		return 0
	}
	return T(x)
}
