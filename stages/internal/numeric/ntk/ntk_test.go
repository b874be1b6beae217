package ntk

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

func TestKernelIsTheLimitOfWideNetworks(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	x := linalg.Shape([]float64{1, 0.5, -1, 0.3, 2, 0.2, -1, -0.4, 0.9, 1, 0.5, -1}, 4, 3)
	e := data.Examples{
		Inputs: &data.Inputs{Width: 3, Numbers: x.Data}, Rows: data.Range(0, 4), Targets: make([]float64, 4),
	}
	for _, activation := range []nn.ActivationKind{nn.Softplus, nn.Tanh, nn.Erf, nn.GELU, nn.ReLU} {
		for _, c := range []struct {
			widths    []int
			draws     int
			tolerance float64
		}{{[]int{3, 100_000, 1}, 2, 0.02}, {[]int{3, 400, 400, 1}, 24, 0.06}} {
			a := mlp.Architecture{Widths: c.widths, Activation: nn.Activation{Kind: activation, Sharpness: 10}, NTK: true, Bias: c.draws > 2}
			mean := make([]float64, 16)
			for range c.draws {
				floats.AddScaled(mean, 1/float64(c.draws), empirical(a, a.Draw(rng), e))
			}
			if want, _ := Kernel(nil, a, x); floats.Distance(mean, want.Data, 2) > c.tolerance*floats.Norm(want.Data, 2) {
				t.Errorf("%s %v: networks give %.3f, and the limit %.3f", activation, c.widths, mean, want.Data)
			}
		}
	}
}

// empirical divides the squared loss's slope out of a network's loss tangent kernel.
func empirical(a mlp.Architecture, weights []float64, e data.Examples) []float64 {
	e.Targets = []float64{-50, -50, -50, -50} // every output is above its target
	net := mlp.New[float64](a, nn.Squared, weights)
	view, state := net.On(nil, e).(nn.FactoredView[float64]), net.Start()
	losses, kernel := view.Evaluate(nil, state).Losses, make([]float64, 16)
	for _, term := range view.Tangent(nil, state, new(linalg.Scratch[float64])) {
		for at := range kernel {
			i, j, inputs := at/4, at%4, 1.0
			if term.Input.Rows > 0 {
				inputs = term.Scale*floats.Dot(term.Input.Row(i), term.Input.Row(j)) + term.Shift
			}
			kernel[at] += inputs * floats.Dot(term.Delta.Row(i), term.Delta.Row(j)) / (2 * math.Sqrt(losses[i]*losses[j]))
		}
	}
	return kernel
}

// normalMean integrates f against the standard normal law, in panels that close in on a corner of f.
func normalMean(f func(z float64) float64, corner float64) (mean float64) {
	ends := floats.Span(make([]float64, 19), -9, 9)
	for width := 1.0; width > 1e-7; width /= 3 {
		ends = append(ends, min(9, max(-9, corner-width)), min(9, max(-9, corner+width)))
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	for i, to := range ends[1:] {
		mean += quad.Fixed(func(z float64) float64 { return f(z) * distuv.UnitNormal.Prob(z) }, ends[i], to, 10, nil, 0)
	}
	return mean
}

// The scales reach the series, the coarse mixture and the fine one.
func TestExpectationsAgreeWithQuadrature(t *testing.T) {
	for _, activation := range []nn.ActivationKind{nn.Softplus, nn.Tanh, nn.Erf, nn.GELU, nn.ReLU} {
		a := mlp.Architecture{Activation: nn.Activation{Kind: activation, Sharpness: 10}}
		for _, c := range []struct{ s, t, angle float64 }{
			{0.01, 0.4, 2}, {1.5, 2, 0.01}, {100, 130, 0.1}, {3e4, 0.5, 1}, {200, 200, 1e-3},
		} {
			sine, cosine := math.Sincos(c.angle)
			integral := func(part int) float64 {
				f := func(h float64) float64 {
					both := []float64{h, 0}
					nn.Activate(a.Activation, both[:1], both[1:])
					return both[part]
				}
				return normalMean(func(z float64) float64 {
					return f(c.s*z) * normalMean(func(w float64) float64 { return f(c.t * (cosine*z + sine*w)) }, -z*cosine/sine)
				}, 0)
			}
			expect, _ := expectations(nil, a, []float64{c.s * c.s, c.t * c.t})
			area := c.s * c.t * sine
			values, slopes := expect(0, 1, gaussians{c.s * c.s, c.t * c.t, c.s * c.t * cosine, area * area})
			if math.Abs(values/integral(0)-1) > 1e-8 || math.Abs(slopes/integral(1)-1) > 1e-8 {
				t.Errorf("%s, %v: got %v and %v, want %v and %v", activation, c, values, slopes, integral(0), integral(1))
			}
		}
	}
}

func TestTheSeriesAndBothRulesAgreeWhereTheyMeet(t *testing.T) {
	a, m := mlp.Architecture{Activation: nn.Activation{Kind: nn.Tanh}}, mixture{sign, 1}
	for _, c := range []struct {
		variance, cosine float64
		bySeries         bool
	}{{0.3, 1, true}, {30, 0.9, true}, {390, 0.95, true}, {390, 0.999, false}, {410, 0.1, false}} {
		v := c.variance
		g := gaussians{v, v, v * c.cosine, v * v * (1 - c.cosine*c.cosine)}
		values, slopes, ok := expand(nil, a, []float64{v}, 1).sum(0, 0, g)
		wantValues, wantSlopes := m.expect(g)
		if ok != c.bySeries || ok && math.Abs(values/wantValues-1)+math.Abs(slopes/wantSlopes-1) > 1e-12 {
			t.Errorf("%+v: the series gives %v, %v, %v, and the mixture %v, %v", c, values, slopes, ok, wantValues, wantSlopes)
		}
	}
}
