package pacbayes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// randomRows has standard normal inputs, of which the one numbered by the class is larger by the signal.
func randomRows(rng *rand.Rand, n, width, classes int, signal float64) data.Examples {
	rows := data.Examples{Inputs: &data.Inputs{Width: width}, Rows: data.Range(0, n), Classes: classes}
	for i := range n {
		for range width {
			rows.Inputs.Numbers = append(rows.Inputs.Numbers, rng.NormFloat64())
		}
		class := rng.IntN(classes)
		rows.Inputs.Numbers[i*width+class] += signal
		rows.Targets = append(rows.Targets, float64(class))
	}
	return rows
}

// randomNetwork has biases, and He's initial weights.
func randomNetwork(rng *rand.Rand, activation nn.ActivationKind, widths ...int) (network []Layer) {
	for k, inputs := range widths[:len(widths)-1] {
		l := Layer{Inputs: inputs, Start: linalg.New[float64](inputs+1, widths[k+1])}
		for i := range l.Start.Data {
			l.Start.Data[i] = l.deviationAt(0) * rng.NormFloat64()
		}
		if k+2 < len(widths) {
			l.Activations = []nn.Activation{{Kind: activation, Sharpness: 2}}
		}
		network = append(network, l)
	}
	return network
}

// line is the classifier w·x with w from N(mean, deviation²).
func line(mean, deviation float64) Posterior {
	one := func(x float64) linalg.Matrix[float64] { return linalg.Shape([]float64{x}, 1, 1) }
	return Posterior{{Layer: Layer{Inputs: 1, Start: one(0)}, Mean: one(mean), Deviation: one(deviation)}}
}

// positives are rows of one input, all in the second class.
func positives(x ...float64) data.Examples {
	inputs := &data.Inputs{Width: 1, Numbers: x}
	targets := slices.Repeat([]float64{1}, len(x))
	return data.Examples{Inputs: inputs, Rows: data.Range(0, len(x)), Targets: targets, Classes: 2}
}

// Over many seeds, the errors must scatter as a binomial's do. Draws that shared any noise would scatter more.
func TestTheDrawsAreIndependent(t *testing.T) {
	const seeds = 300
	chance := distuv.UnitNormal.CDF(-1)
	for _, n := range []int{1, 50, 4 * blockRows} {
		var sum, squares float64
		for seed := range seeds {
			s := line(1, 1).Sample(nil, positives(slices.Repeat([]float64{3}, n)...), Draws{1000, "test", seed})
			if s.Draws < 1000 || s.Draws%n != 0 {
				t.Fatalf("%d draws of %d rows", s.Draws, n)
			}
			z := (s.Error - chance) / math.Sqrt(chance*(1-chance)/float64(s.Draws))
			sum, squares = sum+z, squares+z*z
		}
		if math.Abs(sum) > 4*math.Sqrt(seeds) || math.Abs(squares/seeds-1) > 0.3 {
			t.Errorf("%d rows: the scores have the mean %v and the variance %v", n, sum/seeds, squares/seeds)
		}
	}
}

func TestWhatCannotBeComputedIsAnError(t *testing.T) {
	hidden := line(1, 1e-3)
	hidden[0].Activations = []nn.Activation{{Kind: nn.Tanh}}
	for name, c := range map[string]struct {
		p Posterior
		x float64
	}{
		"a tie":                       {line(1, 1), 0},
		"noise that underflows":       {line(1, 1), 1e-170},
		"NaN":                         {line(math.NaN(), 1), 1},
		"an overflow that tanh hides": {append(hidden, line(1, 1e-3)...), 1e160},
	} {
		if got := Certify(nil, c.p, positives(c.x), 0.05, Draws{AtLeast: 100}); got.Error != 1 || got.Bound != 1 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// Maurer states his 2√n from 8 rows on. It bounds this sum, so the theorem holds for fewer too.
func TestMaurersFactorHoldsForFewRows(t *testing.T) {
	for n := 1.0; n <= 8; n++ {
		sum := 0.0
		for k := 0.0; k <= n; k++ {
			sum += combin.GeneralizedBinomial(n, k) * math.Pow(k/n, k) * math.Pow(1-k/n, n-k)
		}
		if sum > 2*math.Sqrt(n)+1e-12 {
			t.Errorf("n = %v: the sum is %v", n, sum)
		}
	}
}
