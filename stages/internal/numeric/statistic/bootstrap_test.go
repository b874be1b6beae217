package statistic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"
)

// plainCounts goes through every pair.
func plainCounts(x, y []float64) (counts pairCounts) {
	for i := range x {
		for j := range i {
			signX, signY := float64(cmp.Compare(x[i], x[j])), float64(cmp.Compare(y[i], y[j]))
			counts = counts.plus(1, pairCounts{signX * signY, signX * signX, signY * signY})
		}
	}
	return counts
}

func TestWeightsAndPointsCountEveryPair(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		n := 2 + rng.IntN(30)
		x, y := make([]float64, n), make([]float64, n)
		for i := range x {
			x[i], y[i] = float64(i/(1+n%4)), float64(rng.IntN(n)) // The counts keep this order.
		}
		weights := (&Bootstrap{Resamples: 3}).weightsOf(n)
		var drawnX, drawnY []float64
		for i := range n {
			for range int(weights.Row(i)[2]) {
				drawnX, drawnY = append(drawnX, x[i]), append(drawnY, y[i])
			}
		}
		got, want := recountedTaus(Rank(x), Rank(y), weights)[2], plainCounts(drawnX, drawnY).tau()
		if len(drawnX) != n || cmp.Compare(got, want) != 0 {
			t.Fatalf("a resample of %d from %d has τ = %v, want %v", len(drawnX), n, got, want)
		}
		i := rng.IntN(n)
		others := plainCounts(append(x[:i:i], x[i+1:]...), append(y[:i:i], y[i+1:]...))
		if got, want := countsByPoint(Rank(x), Rank(y))[i], plainCounts(x, y).plus(-1, others); got != want {
			t.Fatalf("the ofPoint of a point is %v, want %v", got, want)
		}
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func TestFirstOrderResamplesAgreeWithRecountedOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many resamples")
	}
	b := &Bootstrap{Resamples: 20_000}
	for name, draw := range map[string]func(z, noise float64) (x, y float64){
		"unrelated":  func(z, noise float64) (x, y float64) { return z, noise },
		"close":      func(z, noise float64) (x, y float64) { return z, z + noise/5 },
		"tied":       func(z, noise float64) (x, y float64) { return math.Round(z), math.Round(noise - z) },
		"a rare x":   func(z, noise float64) (x, y float64) { return flag(z > 2), z + noise },
		"rare flags": func(z, noise float64) (x, y float64) { return flag(z > 1.8), flag(z+noise/2 > 2) },
		"in order":   func(z, _ float64) (x, y float64) { return z, -z },
	} {
		sample := rand.New(rand.NewPCG(5, 6))
		x, y := make([]float64, mostRecounted+1), make([]float64, mostRecounted+1)
		for i := range x {
			x[i], y[i] = draw(sample.NormFloat64(), sample.NormFloat64())
		}
		tau, low, high := b.Kendall(Rank(x), Rank(y))
		wantLow, wantHigh := percentiles(recountedTaus(Rank(x), Rank(y), b.weightsOf(len(x))))
		allowed := 0.075*(wantHigh-wantLow) + 1e-12
		if tau != plainCounts(x, y).tau() || math.Abs(low-wantLow) > allowed || math.Abs(high-wantHigh) > allowed {
			t.Errorf("%s: got %g in [%g, %g], want [%g, %g]", name, tau, low, high, wantLow, wantHigh)
		}
	}
}

// For a normal pair of correlation ρ, τ is 2 asin(ρ)/π.
func TestIntervalsCoverTheTruth(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many resamples")
	}
	const rho, trials = 0.6, 400
	truth := 2 * math.Asin(rho) / math.Pi
	rng := rand.New(rand.NewPCG(7, 8))
	b := &Bootstrap{Resamples: 1000}
	for _, n := range []int{30, 500} {
		covered := 0
		for range trials {
			x, y := make([]float64, n), make([]float64, n)
			for i := range x {
				x[i] = rng.NormFloat64()
				y[i] = rho*x[i] + math.Sqrt(1-rho*rho)*rng.NormFloat64()
			}
			if _, low, high := b.Kendall(Rank(x), Rank(y)); low <= truth && truth <= high {
				covered++
			}
		}
		if ofPoint := float64(covered) / trials; ofPoint < 0.92 || ofPoint > 0.98 {
			t.Errorf("with %d points, %.3f of the intervals hold the truth", n, ofPoint)
		}
	}
}
