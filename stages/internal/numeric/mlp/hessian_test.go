package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// The step is so short that no ReLU switches within it.
func TestTheHessianIsTheGradientsDerivative(t *testing.T) {
	const step = 1e-7
	rng := rand.New(rand.NewPCG(3, 4))
	for _, activation := range activations {
		for _, task := range []struct {
			loss    nn.Loss
			classes int
		}{
			{nn.Logistic, 2}, {nn.Sigmoid, 2}, {nn.CrossEntropy, 2}, {nn.CrossEntropy, 3},
			{nn.Squared, 0}, {nn.Squared, 3},
		} {
			e := examples(rng, 5, 3, task.classes, 1)
			if rng.IntN(4) == 0 { // These are sparse, and take two bands.
				e = examples(rng, bandRows+9, sparseWidth, task.classes, 0.1)
			}
			hidden := []int{9, 4, 5}[:rng.IntN(4)]
			widths := slices.Concat([]int{e.Inputs.Width}, hidden, []int{task.loss.Outputs(task.classes)})
			a := Architecture{widths, activation, rng.IntN(2) == 0, rng.IntN(2) == 0}
			weights, direction := a.Draw(rng), a.Draw(rng)
			floats.AddConst(0.05, weights)
			floats.AddConst(0.3, direction)
			moved := func(by float64) []float64 {
				changed := slices.Clone(weights)
				floats.AddScaled(changed, by, direction)
				return gradient(a, task.loss, changed, e)
			}
			want := moved(step)
			floats.Sub(want, moved(-step))
			floats.Scale(1/(2*step), want)

			check := func(product []float64, form, tolerance float64) {
				size := floats.Norm(want, 2)
				if miss := floats.Distance(product, want, 2); !(miss <= tolerance*size) {
					t.Errorf("%+v, %s: the product is off by %.1e", a, task.loss, miss/size)
				}
				miss := math.Abs(form - floats.Dot(want, direction))
				if !(miss <= tolerance*size*floats.Norm(direction, 2)) {
					t.Errorf("%+v, %s: the form is %g, want %g", a, task.loss, form, floats.Dot(want, direction))
				}
			}
			along(New[float64](a, task.loss, weights), e, direction, func(p []float64, f float64) { check(p, f, 1e-6) })
			along(New[float32](a, task.loss, weights), e, direction, func(p []float64, f float64) { check(p, f, 1e-4) })
		}
	}
}

func along[T linalg.Float](net nn.Network[T], e data.Examples, direction []float64,
	visit func(product []float64, form float64),
) {
	hessian, v := net.On(nil, e).(nn.CurvedView[T]).Hessian(nil, net.Start()), net.State(direction)
	product := slices.Repeat([]T{T(math.NaN())}, len(v))
	hessian.Times(nil, v, product)
	visit(linalg.Convert[float64](net.Weights(nil, product)), hessian.Forms(nil, [][]T{v})[0])
}
