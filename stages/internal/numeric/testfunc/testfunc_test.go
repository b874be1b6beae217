package testfunc

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

func TestGradientsAndLipschitzConstants(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, f := range Formulas {
		for _, dim := range []int{f.MinDim, cmp.Or(f.MaxDim, 5)} {
			x, g, lipschitz := make([]float64, dim), make([]float64, dim), f.Lipschitz(dim, -2, 3)
			for range 500 {
				for m := range x {
					x[m] = 5*rng.Float64() - 2
				}
				numeric := fd.Gradient(nil, func(x []float64) float64 { return f.Evaluate(x, g) },
					x, &fd.Settings{Formula: fd.Central})
				if f.Evaluate(x, g); !floats.EqualApprox(g, numeric, 1e-5) || floats.Norm(g, 2) > lipschitz {
					t.Fatalf("%s at %v: the gradient is %v, finite differences give %v, and the constant is %g",
						name, x, g, numeric, lipschitz)
				}
			}
		}
	}
	// The slope 2x³ − 16x + 2.5 peaks inside the interval, at −√(8/3).
	if got, want := Formulas["styblinski_tang"].Lipschitz(4, -2, 2),
		2*(32./3*math.Sqrt(8./3)+2.5); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestKnownMinima(t *testing.T) {
	for name, at := range map[string][]float64{
		"ackley": {0, 0, 0}, "rosenbrock": {1, 1, 0}, "beale": {3, 0.5, 0},
		"booth": {1, 3, 0}, "branin": {math.Pi, 2.275, 0.397887},
		"mccormick": {-0.54719, -1.54719, -1.91322}, "styblinski_tang": {-2.903534, -2.903534, -78.33233},
	} {
		if got := Formulas[name].Evaluate(at[:2], make([]float64, 2)); math.Abs(got-at[2]) > 1e-5 {
			t.Errorf("%s: got %g, want %g", name, got, at[2])
		}
	}
}

// Rosenbrock's function is steepest where every input is −1. Its derivatives there are −804, then −1204, and last −400.
func TestTheLipschitzConstantOfManyInputs(t *testing.T) {
	const dim = 10_000
	want := math.Sqrt(804*804 + (dim-2)*1204*1204 + 400*400)
	if got := Formulas["rosenbrock"].Lipschitz(dim, -1, 1); math.Abs(got-want) > 1e-9*want {
		t.Errorf("got %g, want %g", got, want)
	}
}
