package ntk

import (
	"math"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A gaussians is the law of the pre-activations u and v of two rows.
type gaussians struct {
	first, second float64 // the variances
	covariance    float64
	// determinant is first·second − covariance². It is kept apart, since that difference may have no digits left.
	determinant float64
}

// blurred adds independent noise of the variances a and b to u and v.
func (g gaussians) blurred(a, b float64) gaussians {
	return gaussians{g.first + a, g.second + b, g.covariance, g.determinant + a*g.second + b*g.first + a*b}
}

// An expectation gives E[σ(u)σ(v)] and E[σ′(u)σ′(v)] for rows i and j.
type expectation func(i, j int, g gaussians) (values, slopes float64)

// expectations returns the activation's expectation for rows of the given variances,
// and the typical variance of the blur that rounds off its corner.
func expectations(par linalg.Parallel, a mlp.Architecture, variances []float64) (_ expectation, blur float64) {
	var m mixture
	switch a.Activation.Kind {
	case nn.ReLU:
		return func(_, _ int, g gaussians) (float64, float64) { return relu(g) }, 0
	case nn.Erf: // erf is the sign, blurred by a variance of ½
		return func(_, _ int, g gaussians) (float64, float64) { return sign(g.blurred(0.5, 0.5)) }, 0.5
	case nn.GELU:
		return func(_, _ int, g gaussians) (float64, float64) { return gelu(g) }, 1
	case nn.Tanh:
		m = mixture{sign, 1}
	case nn.Softplus:
		m = mixture{relu, 4 / (a.Activation.Sharpness * a.Activation.Sharpness)}
	}
	expansion := expand(par, a, variances, m.unit)
	return func(i, j int, g gaussians) (float64, float64) {
		if values, slopes, ok := expansion.sum(i, j, g); ok {
			return values, slopes
		}
		return m.expect(g)
	}, m.unit
}

func relu(g gaussians) (values, slopes float64) {
	if g.first == 0 || g.second == 0 {
		return 0, 0
	}
	root := math.Sqrt(g.determinant)
	angle := math.Atan2(root, -g.covariance) // π less the angle between u and v
	return (root + g.covariance*angle) / (2 * math.Pi), angle / (2 * math.Pi)
}

// sign has an infinite slope, so g must be blurred.
func sign(g gaussians) (values, slopes float64) {
	root := math.Sqrt(g.determinant)
	return 2 / math.Pi * math.Atan2(g.covariance, root), 2 / math.Pi / root
}

func gelu(g gaussians) (values, slopes float64) {
	wide := g.blurred(1, 1)
	root := math.Sqrt(wide.determinant)
	bothOn := math.Atan2(root, -g.covariance) / (2 * math.Pi)
	squares := g.covariance*g.covariance + g.first*g.second*wide.determinant
	values = g.covariance*bothOn + squares/(2*math.Pi*wide.first*wide.second*root)
	slopes = bothOn + g.covariance/(2*math.Pi*root)*(1/wide.determinant+1/wide.first+1/wide.second)
	return values, slopes
}
