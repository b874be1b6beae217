package nn

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Activation is a function that is applied to each unit of a layer.
type Activation struct {
	Kind      ActivationKind
	Sharpness float64 // softplus's β
}

// An ActivationKind is an activation's name in a spec.
type ActivationKind string

// The kinds of activation.
const (
	Softplus ActivationKind = "softplus" // ln(1 + e^(βh))/β
	Tanh     ActivationKind = "tanh"
	Erf      ActivationKind = "erf"
	GELU     ActivationKind = "gelu" // h·Φ(h), with no approximation
	ReLU     ActivationKind = "relu"
)

// Contractive reports whether the activation passes through zero, with a slope of at most 1.
func (a Activation) Contractive() bool { return a.Kind == Tanh || a.Kind == ReLU }

// softplusChunk is how many numbers go through both loops of softplus together, so that they stay in the first-level
// cache.
const softplusChunk = 2048

// Activate replaces the pre-activations h by their activations, and writes the derivatives to slope.
func Activate[T linalg.Float](a Activation, h, slope []T) {
	switch a.Kind {
	case Softplus:
		linalg.Parallel(nil).Chunks(len(h), softplusChunk, func(from, to int) {
			linalg.Decay(slope[from:to], h[from:], T(-a.Sharpness))
			linalg.SoftplusFromDecay(h[from:to], slope[from:], T(1/a.Sharpness))
		})
	case Tanh:
		linalg.Tanh(h, slope)
	case Erf:
		linalg.ErrorFunction(h, slope)
	case GELU:
		linalg.Gelu(h, slope)
	case ReLU:
		linalg.Relu(h, slope)
	default:
		panic("nn: no formula for the activation " + a.Kind)
	}
}

// SecondDerivative writes the activation's second derivative at h. Value and slope are what Activate made of h.
func SecondDerivative[T linalg.Float](a Activation, second, h, value, slope []T) {
	switch a.Kind {
	case Softplus: // β·slope·(1 − slope)
		linalg.Scale(second, slope, T(-a.Sharpness))
		linalg.MulShifted(second, slope, -1)
	case Tanh: // −2·value·slope
		linalg.Scale(second, value, -2)
		linalg.Mul(second, second, slope)
	case Erf: // −2·h·slope
		linalg.Scale(second, h, -2)
		linalg.Mul(second, second, slope)
	case GELU: // (2 − h²) times the normal density
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		squares := scratch.Vector(len(second))
		linalg.Mul(squares, h, h)
		linalg.Exponential(second, squares, -0.5)
		linalg.MulShifted(second, squares, -2)
		linalg.Scale(second, second, T(-1/math.Sqrt(2*math.Pi)))
	case ReLU:
		clear(second)
	default:
		panic("nn: no second derivative for the activation " + a.Kind)
	}
}
