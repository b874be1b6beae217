package ode

import (
	"errors"
	"math"
	"testing"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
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
		if errors.Is(err, errDiverged) {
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

// riccati's solution from (1, 1) is (1/(1 + t), 1 + t):
// it is coupled and not linear, so it meets every condition of order.
func riccati(y, slope []float64) { slope[0], slope[1] = -y[0]/y[1], y[0]*y[0]*y[1]*y[1] }

func TestPairsHaveTheirOrder(t *testing.T) {
	for i := range pairs {
		p := &pairs[i]
		misses := func(h float64) (end, middle, estimate float64) {
			s := New(nil, riccati, 0, []float64{1, 1}, 1)
			s.next = newPoint[float64](2)
			slopes, y := s.attempt(p, h), make([]float64, 2)
			s.measureError(p, h, slopes)
			estimate = linalg.Norm(s.work)
			step := s.accept(p, h, slopes)
			miss := func(t float64) float64 {
				step.At(nil, t, y)
				return math.Hypot(y[0]-1/(1+t), y[1]-1-t)
			}
			return miss(h), miss(0.4 * h), estimate
		}
		end, middle, estimate := misses(0.02)
		halfEnd, halfMiddle, halfEstimate := misses(0.01)
		if end/halfEnd < 55 || middle/halfMiddle < 27 || math.Abs(estimate/halfEstimate-32) > 5 {
			t.Errorf("%d stages: half the step divides the errors by %.1f and %.1f, and the estimate by %.1f: want 64, "+
				"32 and 32",
				len(p.stages), end/halfEnd, middle/halfMiddle, estimate/halfEstimate)
		}
	}
}

func TestPairsDampWithinTheirReach(t *testing.T) {
	for i := range pairs {
		for h := 0.5; h <= pairs[i].reach; h += 0.01 {
			s := New(nil, func(y, slope []float64) { slope[0] = -y[0] }, 0, []float64{1}, 1)
			s.next = newPoint[float64](1)
			if s.attempt(&pairs[i], h); math.Abs(s.next.y[0]) > 0.76 {
				t.Fatalf("%d stages: a step of %.2f leaves %g", len(pairs[i].stages), h, s.next.y[0])
			}
		}
	}
}

func TestStiffProblemsTakeLongSteps(t *testing.T) {
	// The second coordinate is drawn to cos t at a rate that grows from 100 to 1,100.
	// Dormand and Prince's pair needs over 10,000 slopes.
	slopes := 0
	solver, y := New(nil, func(y, slope []float64) {
		slopes++
		slope[0], slope[1] = 1, -math.Sin(y[0])-100*(1+y[0])*(y[1]-math.Cos(y[0]))
	}, 0, []float64{0, 1}, 1e-5), make([]float64, 2)
	for now := 0.0; now < 10; {
		step, err := solver.Step(10)
		if err != nil {
			t.Fatal(err)
		}
		middle := (step.From + step.To) / 2
		if step.At(nil, middle, y); math.Abs(y[1]-math.Cos(middle)) > 1e-4 {
			t.Fatalf("off by %g at t = %g", y[1]-math.Cos(middle), middle)
		}
		now = step.To
	}
	if slopes > 5500 {
		t.Errorf("it took %d slopes", slopes)
	}
}
