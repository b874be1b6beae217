package rkhs

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The minimizer does not move if each unobserved derivative is filled in with the fit's own, which then has no loss.
func TestUnobservedDerivativesAreLeftOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, family := range families {
		for _, method := range []Method{Direct, Iterative} {
			x, targets := random(rng, 60, 3), random(rng, 60, 4)
			for i := range targets.Rows {
				targets.Row(i)[2] = math.NaN()
				if rng.IntN(3) == 0 {
					targets.Row(i)[1] = math.NaN()
				}
			}
			r := Ridge{
				Kernel: Kernel{Family: family, Lengths: []float64{2, 0.7, 3}}, Lambda: 1e-3,
				Beta: 0.5, Method: method, Tolerance: 1e-11,
			}
			partial, err := r.Solve(nil, x, targets, unlimited)
			if err != nil {
				t.Fatal(err)
			}
			own := partial.Predict(x)
			for at, target := range targets.Data {
				if math.IsNaN(target) {
					targets.Data[at] = own.Data[at]
				}
			}
			whole, err := r.Solve(nil, x, targets, unlimited)
			if err != nil || !floats.EqualApprox(whole.Predict(x).Data, own.Data, 1e-7) {
				t.Errorf("%s, %s: the fit moved (%v)", family, method, err)
			}
		}
	}
}
