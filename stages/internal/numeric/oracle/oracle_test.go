package oracle

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

func normals(rng *rand.Rand, count int) []float64 {
	numbers := make([]float64, count)
	for i := range numbers {
		numbers[i] = rng.NormFloat64()
	}
	return numbers
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, activation := range []string{"softplus", "tanh", "erf", "gelu", "relu"} {
		for loss, outputs := range map[string]int{"logistic": 1, "sigmoid": 1, "cross_entropy": 3, "squared": 3} {
			p := Problem{MLP{[]int{2, 4, outputs}, Activation{activation, 3}, true, true}, loss, max(2, outputs)}
			w, rows := normals(rng, 12+5*outputs), []Row{{normals(rng, 2), 0}, {normals(rng, 2), 1}}
			want := fd.Gradient(nil, func(w []float64) float64 { return p.MeanLoss(w, rows) },
				w, &fd.Settings{Formula: fd.Central})
			if got := p.MeanGradient(w, rows); !floats.EqualApprox(got, want, 1e-7) {
				t.Errorf("%s, %s: got %v, want %v", activation, loss, got, want)
			}
		}
	}
}

// One weight under the squared loss decays as e^(−x²t), and Theorem 2 gives its loss back from the kernel.
func TestAFlowWithAClosedForm(t *testing.T) {
	rows := []Row{{[]float64{3}, 0}}
	training := Training{
		Problem: Problem{MLP{Widths: []int{1, 1}}, "squared", 0},
		Start:   []float64{2}, Checkpoints: []float64{0.1, 0.3}, Tolerance: 1e-10, Budget: 1000,
	}
	path, err := training.Train(rows, rows)
	if err != nil {
		t.Fatal(err)
	}
	w := 2 * math.Exp(-9*0.3)
	got := []float64{
		training.WeightsAt(path, 0.3)[0], training.KernelMachine(path, rows, 0.3)[0], training.USGD(path, 1, 0.3),
	}
	if want := []float64{w, 4.5 * w * w, 18 - 4.5*w*w}; !floats.EqualApprox(got, want, 1e-7) {
		t.Errorf("got %v, want %v", got, want)
	}
}
