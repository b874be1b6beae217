package measure

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestCrossing(t *testing.T) {
	through := func(root float64) func(float64) float64 {
		return func(sigma float64) float64 { return 0.8*sigma*sigma/(sigma*sigma+7*root*root) - 0.1 }
	}
	for _, root := range []float64{1e-5, 0.03, 0.5, 0.77, 400} {
		want := crossing(0.5, through(root), through(root))
		if !(math.Abs(want/root-1) < 1e-3) {
			t.Errorf("the crossing is at %g, want %g", want, root)
		}
		for _, pilot := range []float64{1e-20, root / 1.3, 3 * root, 1e20} {
			if got := crossing(0.5, through(pilot), through(root)); got != want {
				t.Errorf("a pilot that crosses at %g moves the crossing from %g to %g", pilot, want, got)
			}
		}
	}
	for _, root := range []float64{1e-20, 1e20} {
		if got := crossing(0.5, through(1), through(root)); !math.IsNaN(got) {
			t.Errorf("a crossing out of reach, at %g, is found at %g", root, got)
		}
	}
}

// A batch norm without weights of its own keeps the shift in its mean.
func TestFoldWithoutWeights(t *testing.T) {
	fold := Fold{Weight: Span{0, 2}, Bias: Span{2, 3}, Mean: Span{3, 4}, Variance: Span{4, 5}, Epsilon: 0.25}
	weights := []float64{6, -2, 1, 7, 3.75}
	Anatomy{Folds: []Fold{fold}}.fold(weights)
	if want := []float64{3, -1, 0, 3, 0.75}; !floats.Equal(weights, want) {
		t.Errorf("the folded weights are %v, want %v", weights, want)
	}
}
