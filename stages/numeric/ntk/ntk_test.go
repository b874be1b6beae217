package ntk

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

func TestKernelIsTheLimitOfWideNetworks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x := linalg.Shape([]float64{1, 0.5, -1, 0.3, 2, 0.2, -1, -0.4, 0.9, 1, 0.5, -1}, 4, 3)
	e := data.Examples{Inputs: &data.Inputs{Width: 3, Numbers: x.Data}, Rows: data.Range(0, 4), Targets: make([]float64, 4)}
	for _, activation := range []mlp.Activation{mlp.Softplus, mlp.Tanh, mlp.Erf, mlp.Gelu, mlp.Relu} {
		for _, c := range []struct {
			widths    []int
			draws     int
			tolerance float64
		}{{[]int{3, 100_000, 1}, 2, 0.02}, {[]int{3, 400, 400, 1}, 24, 0.06}} {
			a := mlp.Architecture{Widths: c.widths, Activation: activation, Sharpness: 10, NTK: true, Bias: c.draws > 2}
			mean := make([]float64, 16)
			for range c.draws {
				floats.AddScaled(mean, 1/float64(c.draws), empirical(a, a.Draw(rng), e))
			}
			if want := Kernel(nil, a, x).Data; floats.Distance(mean, want, 2) > c.tolerance*floats.Norm(want, 2) {
				t.Errorf("%s %v: networks give %.3f, and the limit %.3f", activation, c.widths, mean, want)
			}
		}
	}
}

// empirical divides the squared loss's slope out of a network's loss tangent kernel.
func empirical(a mlp.Architecture, weights []float64, e data.Examples) []float64 {
	e.Targets = []float64{-50, -50, -50, -50} // every output is above its target
	net := mlp.New[float64](a, nn.Squared, weights)
	view, state := net.On(nil, e).(nn.KernelView[float64]), net.Coordinates().Start()
	losses, kernel := view.Evaluate(nil, state).Losses, make([]float64, 16)
	for _, term := range view.Tangent(nil, state, new(linalg.Scratch[float64])) {
		for at := range kernel {
			i, j, inputs := at/4, at%4, 1.0
			if term.Input.Rows > 0 {
				inputs = term.Scale*floats.Dot(term.Input.Row(i), term.Input.Row(j)) + term.Shift
			}
			kernel[at] += inputs * floats.Dot(term.Signal.Row(i), term.Signal.Row(j)) / (2 * math.Sqrt(losses[i]*losses[j]))
		}
	}
	return kernel
}

func TestSeriesAgreesWithAClosedForm(t *testing.T) {
	a, deviations := mlp.Architecture{Activation: mlp.Erf}, []float64{0, 0.1, 1, 3}
	series, exact := bySeries(nil, a, deviations), expectations(nil, a, deviations)
	for at := range 16 {
		for _, c := range []float64{-1, -0.7, 0, 0.3, 0.99, 1} {
			values, slopes := series(at/4, at%4, c)
			if wantValues, wantSlopes := exact(at/4, at%4, c); math.Abs(values-wantValues)+math.Abs(slopes-wantSlopes) > 1e-7 {
				t.Errorf("rows %d and %d, c = %g: got %g and %g, want %g and %g", at/4, at%4, c, values, slopes, wantValues, wantSlopes)
			}
		}
	}
}
