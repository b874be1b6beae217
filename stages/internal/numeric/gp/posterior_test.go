package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// awkwardSample has gaps, no derivatives in one input, and two rows at one site.
func awkwardSample(rng *rand.Rand) *sample {
	x, targets := beam(rng, 12)
	copy(x.Row(1), x.Row(0))
	x.Row(1)[0] *= 1.001
	for i := range targets.Rows {
		targets.Row(i)[2] = math.NaN()
		if i%3 == 2 {
			targets.Row(i)[1] = math.NaN()
		}
	}
	scaling, _ := newScaling(x, targets)
	s, _ := newSample(nil, scaling.inputs(x), scaling.targets(targets))
	return s
}

// randomPrior has a floor that counts, and noises on both sides of it.
func randomPrior(rng *rand.Rand, family rkhs.Family) prior {
	p := prior{family, newParameters(3, -0.5, 0, -9), 1e-4}
	for i := range p.parameters {
		p.parameters[i] += 0.7 * rng.NormFloat64()
	}
	return p
}

func conditioned(p prior, s *sample) *posterior {
	return p.condition(nil, s, linalg.New[float64](len(s.observed), len(s.observed)))
}

func TestTheLossGradientAgreesWithFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	whole := awkwardSample(rng)
	for _, family := range families {
		for trial, s := range []*sample{whole, whole.values(), whole, whole} {
			p := randomPrior(rng, family)
			switch trial {
			case 2:
				clear(p.warps())
			case 3: // Long lengths leave too little signal for the noises.
				floats.AddConst(4.5, p.logLengths())
			}
			want := fd.Gradient(nil, func(x []float64) float64 { return conditioned(prior{family, x, p.floor}, s).loss },
				slices.Clone(p.parameters), &fd.Settings{Formula: fd.Central, Step: 1e-5})
			if got := conditioned(p, s).gradient(nil); !floats.EqualApprox(got, want, 1e-5) {
				t.Errorf("%s, trial %d:\n got %.6f\nwant %.6f", family, trial, got, want)
			}
		}
	}
}

func TestLeaveOutAgreesWithReallyLeavingOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	s := awkwardSample(rng)
	if s.sites[0] != s.sites[1] {
		t.Fatal("the near rows are not one site")
	}
	for _, family := range families {
		p := randomPrior(rng, family)
		whole := conditioned(p, s)
		got, _ := whole.leaveOut(nil)
		for i, site := range s.sites {
			others := slices.DeleteFunc(data.Range(0, s.z.Rows), func(j int) bool { return s.sites[j] == site })
			without := conditioned(p, s.pick(others))
			without.amplitude = whole.amplitude
			want := without.predict(nil, without.surface(without.mean, without.alpha), s.z.Band(i, i+1))
			for entry, target := range s.targets.Row(i) {
				if math.IsNaN(target) {
					want.Means.Data[entry] = math.NaN()
				}
			}
			same := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 || math.IsNaN(a) && math.IsNaN(b) }
			if !slices.EqualFunc(got.Means.Row(i), want.Means.Data, same) || !same(got.Deviations[i], want.Deviations[0]) {
				t.Errorf("%s, row %d: got %v ± %v, want %v", family, i, got.Means.Row(i), got.Deviations[i], want)
			}
		}
	}
}

func TestABendIsUndoneAtAnyDistance(t *testing.T) {
	for _, warp := range []float64{-9, -1, 0, 1e-9, 0.3, 9} {
		for _, x := range []float64{-1e6, -2, -0.6, -0.5, 0, 0.2, 0.5, 0.9, 40} {
			bent, slope := newBend(warp).apply(x)
			back, inverse := newBend(warp).undo(bent)
			if !(math.Abs(back-x) <= 1e-9*max(1, math.Abs(x)) && math.Abs(slope*inverse-1) < 1e-9) {
				t.Errorf("warp %g: %g came back as %g, with slopes %g and %g", warp, x, back, slope, inverse)
			}
		}
	}
}
