package rkhs

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

func random(rng *rand.Rand, rows, cols int) matrix {
	m := linalg.New[float64](rows, cols)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

var families = []Family{Gaussian, Matern72, Matern52}

func unlimited(int64) error { return nil }

// Each column of the Gram matrix, from the product and from the direct method, is a derivative of the kernel's formula.
func TestKernelDerivatives(t *testing.T) {
	x := random(rand.New(rand.NewPCG(1, 2)), 2, 3)
	for _, family := range families {
		s := Ridge{Kernel: Kernel{family, []float64{1}}, Beta: 1}.newSystem(nil, x, linalg.New[float64](2, 4))
		kernel := func(both []float64) float64 {
			r := floats.Distance(both[:3], both[3:], 2)
			switch family {
			case Matern52:
				return (1 + math.Sqrt(5)*r + 5*r*r/3) * math.Exp(-math.Sqrt(5)*r)
			case Matern72:
				return (1 + math.Sqrt(7)*r + 14*r*r/5 + 7*math.Sqrt(7)*r*r*r/15) * math.Exp(-math.Sqrt(7)*r)
			}
			return math.Exp(-r * r / 2)
		}
		// derivative differentiates in one coordinate of the two points, or in none for 0.
		derivative := func(f func([]float64) float64, which, offset int) func([]float64) float64 {
			if which == 0 {
				return f
			}
			return func(both []float64) float64 {
				return fd.Gradient(nil, f, both, &fd.Settings{Formula: fd.Central, Step: 1e-4})[offset+which-1]
			}
		}
		gram := linalg.New[float64](8, 8)
		family.Gram(nil, Design{x, Observe(s.targets)}, gram)
		rows := gram.Band(4, 8)
		for column := range 4 {
			unit, image := linalg.New[float64](2, 4), linalg.New[float64](2, 4)
			unit.Data[column] = 1
			s.apply(unit, image)
			for row := range 4 {
				want := derivative(derivative(kernel, column, 0), row, 3)(x.Data)
				if math.Abs(image.Row(1)[row]-want) > 1e-6 || math.Abs(rows.Row(row)[column]-want) > 1e-6 {
					t.Errorf("%s, entry (%d, %d): got %g and %g, want %g",
						family, row, column, image.Row(1)[row], rows.Row(row)[column], want)
				}
			}
		}
	}
}

func TestMethodsAgree(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, shape := range [][2]int{{1, 1}, {2, 9}, {40, 1}, {tileCols + 9, 3}} {
		for _, beta := range []float64{0, 0.3} {
			n, d := shape[0], shape[1]
			x, targets, elsewhere := random(rng, n, d), random(rng, n, d+1), random(rng, 5, d)
			copy(x.Row(0), x.Row(n-1))
			lengths := []float64{2, 0.7, 3, 2, 2, 2, 2, 2, 2}[:d]
			for _, family := range families {
				var predictions [][]float64
				for _, method := range []Method{Direct, Iterative} {
					fit, err := Ridge{Kernel{family, lengths}, 1e-4, beta, method, 1e-11}.Solve(nil, x, targets, unlimited)
					if err != nil || (fit.Iterations > 0) != (method == Iterative) {
						t.Fatalf("%v, %s: %v", shape, method, err)
					}
					predictions = append(predictions, fit.Predict(elsewhere).Data)
					slope := fd.Gradient(nil, func(at []float64) float64 { return fit.Predict(linalg.Shape(at, 1, d)).Data[0] },
						slices.Clone(elsewhere.Row(0)), &fd.Settings{Formula: fd.Central, Step: 1e-4})
					if !floats.EqualApprox(slope, predictions[0][1:d+1], 1e-5) {
						t.Errorf("%v, %s: the predicted gradient is not the prediction's", shape, method)
					}
				}
				if !floats.EqualApprox(predictions[0], predictions[1], 1e-7) {
					t.Errorf("%v, β = %g, %s: the methods disagree", shape, beta, family)
				}
			}
		}
	}
}

func TestHopelessSystemsNameTheConditioning(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	x, targets := random(rng, 50, 1), random(rng, 50, 2)
	for _, r := range []Ridge{
		{Lambda: 0, Method: Auto}, {Lambda: 1e-16, Method: Direct}, {Lambda: 1e-16, Method: Iterative},
	} {
		r.Kernel, r.Beta, r.Tolerance = Kernel{Gaussian, []float64{1}}, 1, 1e-9
		if _, err := r.Solve(nil, x, targets, unlimited); !errors.Is(err, errConditioning) {
			t.Errorf("%+v: got %v", r, err)
		}
	}
}
