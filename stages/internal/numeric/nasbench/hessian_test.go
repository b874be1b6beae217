package nasbench

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// The gradient, which PyTorch vouches for, flows through the batch's statistics, and so must its derivative.
func TestTheHessianIsTheGradientsDerivative(t *testing.T) {
	const step = 1e-9 // No ReLU switches within it.
	cases := references(t)
	if testing.Short() {
		cases = cases[:1]
	}
	for _, r := range cases {
		g, weights, e := r.build(t)
		net := graph.NewNetwork[float64](g, nn.CrossEntropy, weights)
		view, direction := net.On(nil, e).(nn.CurvedView[float64]), wave(len(weights), 0.9)
		moved := func(by float64) []float64 {
			gradient := make([]float64, len(weights))
			state := floats.AddScaledTo(make([]float64, len(weights)), net.Start(), by, direction)
			view.Gradient(nil, state, 1/(2*step), gradient)
			return gradient
		}
		want, got := moved(step), make([]float64, len(weights))
		floats.Sub(want, moved(-step))
		hessian := view.Hessian(nil, net.Start())
		hessian.Times(nil, direction, got)
		if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss <= 1e-5) {
			t.Errorf("%s: the product is off by %.1e", r.Arch, miss)
		}
		form := hessian.Forms(nil, [][]float64{direction})[0]
		if along := floats.Dot(got, direction); !(math.Abs(form-along) <= 1e-9*math.Abs(along)) {
			t.Errorf("%s: the form is %g, and the product gives %g", r.Arch, form, along)
		}
	}
}
