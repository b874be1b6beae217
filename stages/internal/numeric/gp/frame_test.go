package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// wave draws rows of four inputs, with a function that bends only along one sum of them.
func wave(seed uint64, n int) (x, targets matrix) {
	rng := rand.New(rand.NewPCG(seed, 1))
	direction := []float64{3, -2, 1.5, 0.5}
	x, targets = linalg.New[float64](n, 4), linalg.New[float64](n, 5)
	for i := range n {
		for m := range direction {
			x.Row(i)[m] = rng.Float64()
		}
		sin, cos := math.Sincos(linalg.Dot(direction, x.Row(i)))
		targets.Row(i)[0] = sin
		linalg.Scale(targets.Row(i)[1:], direction, cos)
	}
	return x, targets
}

func TestAFrameFindsTheOneDirection(t *testing.T) {
	tests, truths := wave(0, 100)
	for name, options := range map[string]Options{"factored": Defaults, "matrix-free": {Tuned: 60, Factored: 70}} {
		x, targets := wave(1, 20)
		linalg.Shift(targets.Row(3)[1:], targets.Row(3)[1:], math.NaN()) // One run has no gradient.
		p := mustFit(t, x, targets, options)
		if weight := p.Report().RotatedWeight; weight < 0.99 {
			t.Errorf("%s: the frame's weight is %g", name, weight)
		}
		rotated := p.Predict(tests).Means
		p.blend = newBlend([]*member{p.described})
		plain := p.Predict(tests).Means
		values := *rkhs.RMSE(rotated, truths, 0, 1) / *rkhs.RMSE(plain, truths, 0, 1)
		gradients := *rkhs.RMSE(rotated, truths, 1, 5) / *rkhs.RMSE(plain, truths, 1, 5)
		if max(values, gradients) > 0.4 {
			t.Errorf("%s: the frame leaves %g of the error, and %g in the gradients", name, values, gradients)
		}
	}
}

// Rotating a gradient takes all of it, and a direction that the rows do not span has no scale.
func TestThereIsNoFrameWithoutWholeGradientsOrInAPlane(t *testing.T) {
	isRotated := func(m *member) bool { return m.frame != nil }
	x, targets := wave(2, 20)
	targets.Row(5)[2] = math.NaN()
	if slices.ContainsFunc(mustFit(t, x, targets, Defaults).members, isRotated) {
		t.Error("a gradient with a gap was rotated")
	}
	x, targets = linalg.New[float64](8, 2), linalg.New[float64](8, 3)
	for i := range x.Rows {
		along := float64(i) / 4
		sin, cos := math.Sincos(along)
		copy(x.Row(i), []float64{along, along})
		copy(targets.Row(i), []float64{sin, cos / 2, cos / 2})
	}
	p := mustFit(t, x, targets, Options{Tuned: 100, Factored: 100})
	got := p.Predict(linalg.Shape([]float64{0.6, 0.6}, 1, 2)).Means.Data[0]
	if math.Abs(got-math.Sin(0.6)) > 1e-4 {
		t.Errorf("on a line, the prediction is %g", got)
	}
	// With equal lengths the gradients run along the line, and no row lies across it.
	equal, err := newMember(nil, prior{family: rkhs.Gaussian, parameters: newParameters(2, 0, 0, -10)}, nil, p.sample)
	if err != nil || newFrame(equal.posterior) != nil {
		t.Errorf("a line has a frame, or the error %v", err)
	}
}
