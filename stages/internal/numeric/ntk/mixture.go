package ntk

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A mixture is an activation written as a mean of blurred corners. The logistic law is that of 2·K·Z, for a
// normal Z and Kolmogorov's K. So tanh is the sign blurred by the variance K², and softplus is ReLU blurred
// by 4K²/β². Each term has a closed form, which makes the mixture right at any scale of the inputs.
type mixture struct {
	corner func(gaussians) (values, slopes float64)
	unit   float64 // the blur is unit·K²
}

// A rule is a quadrature over the law of K².
type rule struct{ nodes, weights []float64 }

// coarseReach is how many units of blur the two rows must be from parallel for the coarse rule to be right to 1e-14.
const coarseReach = 32

func (m mixture) expect(g gaussians) (values, slopes float64) {
	r := fineRule()
	if g.determinant > coarseReach*m.unit*max(g.first, g.second) {
		r = coarseRule()
	}
	for i, a := range r.nodes {
		for j, b := range r.nodes {
			value, slope := m.corner(g.blurred(m.unit*a, m.unit*b))
			values += r.weights[i] * r.weights[j] * value
			slopes += r.weights[i] * r.weights[j] * slope
		}
	}
	return values, slopes
}

// fineRule is the trapezoid rule in ln K.
// The density falls doubly exponentially at both ends, so it is exact to rounding.
var fineRule = sync.OnceValue(func() (r rule) {
	for _, k := range floats.LogSpan(make([]float64, 32), 0.18, 4.3) {
		r.nodes = append(r.nodes, k*k)
		r.weights = append(r.weights, k*kolmogorovDensity(k))
	}
	floats.Scale(1/floats.Sum(r.weights), r.weights)
	return r
})

// kolmogorovDensity sums whichever of its two series has no cancellation at k.
func kolmogorovDensity(k float64) (density float64) {
	for j := 1.0; j <= 6; j++ {
		if k < 1 {
			frequency := (2*j - 1) * math.Pi / k
			exponent := frequency * frequency / 8
			density += math.Sqrt(2*math.Pi) / (k * k) * (2*exponent - 1) * math.Exp(-exponent)
		} else {
			density += 8 * k * math.Pow(-1, j-1) * j * j * math.Exp(-2*j*j*k*k)
		}
	}
	return density
}

// coarseRule is the five-point Gauss rule of the same law, by the method of Golub and Welsch.
var coarseRule = sync.OnceValue(func() rule {
	const order = 5
	fine := fineRule()
	jacobi := mat.NewSymDense(order, nil)
	// These hold two consecutive orthonormal polynomials at the fine nodes, times the roots of the weights.
	previous, current := make([]float64, len(fine.nodes)), make([]float64, len(fine.nodes))
	for i, weight := range fine.weights {
		current[i] = math.Sqrt(weight)
	}
	for k := range order {
		next := floats.MulTo(make([]float64, len(current)), fine.nodes, current)
		jacobi.SetSym(k, k, floats.Dot(next, current))
		floats.AddScaled(next, -jacobi.At(k, k), current)
		floats.AddScaled(next, -floats.Dot(next, previous), previous)
		length := floats.Norm(next, 2)
		if k+1 < order {
			jacobi.SetSym(k, k+1, length)
		}
		floats.Scale(1/length, next)
		previous, current = current, next
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(jacobi, true)
	eigen.VectorsTo(&vectors)
	firsts := vectors.RawRowView(0)
	return rule{eigen.Values(nil), floats.MulTo(make([]float64, order), firsts, firsts)}
})
