package ode

import (
	"errors"
	"math"
	"testing"
)

func TestDenseOutputFollowsTheSolution(t *testing.T) {
	field := func(y, slope []float64) { slope[0], slope[1], slope[2] = y[1], -y[0], -y[2]*y[2] }
	for _, tolerance := range []float64{1e-4, 1e-7, 1e-10} {
		solver, y := New(nil, field, 0, []float64{0, 1, 1}, tolerance), make([]float64, 3)
		for now := 0.0; now < 5; {
			step, err := solver.Step(5)
			if err != nil {
				t.Fatal(err)
			}
			for _, share := range []float64{0, 0.3, 0.8, 1} {
				at := step.From + share*(step.To-step.From)
				step.At(nil, at, y)
				if miss := math.Hypot(y[0]-math.Sin(at), y[2]-1/(1+at)); miss > 20*tolerance {
					t.Fatalf("tolerance %g: off by %g at t = %g", tolerance, miss, at)
				}
			}
			now = step.To
		}
	}
}

func TestBlowUpIsAnError(t *testing.T) {
	solver := New(nil, func(y, slope []float32) { slope[0] = y[0] * y[0] }, 0, []float32{1}, 1e-4)
	for range 10000 {
		step, err := solver.Step(2)
		if errors.Is(err, ErrDiverged) {
			return
		}
		if step.To > 1.01 {
			t.Fatalf("stepped over the pole at 1, to %g", step.To)
		}
	}
	t.Fatal("never stopped")
}

func TestRestingPoint(t *testing.T) {
	step, err := New(nil, func(_, slope []float32) { slope[0] = 0 }, 0, []float32{3}, 1e-4).Step(9)
	if err != nil || step.To != 9 {
		t.Fatalf("got %+v, %v", step, err)
	}
}
