package statistic

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestAgainstSciPy(t *testing.T) {
	var cases struct {
		Pairs, Maxima []struct{ X, Y, Want []float64 }
	}
	content, err := os.ReadFile("testdata/scipy.json")
	if err := errors.Join(err, json.Unmarshal(content, &cases)); err != nil || len(cases.Maxima) == 0 {
		t.Fatal(err)
	}
	for _, c := range cases.Pairs {
		if got := []float64{
			Kendall(Rank(c.X), Rank(c.Y)),
			Spearman(Rank(c.X), Rank(c.Y)),
			Pearson(c.X, c.Y),
		}; !floats.EqualApprox(
			got,
			c.Want,
			1e-12,
		) {
			t.Errorf("%d pairs: got %v, want %v", len(c.X), got, c.Want)
		}
	}
	for _, c := range cases.Maxima {
		law, outcome := FitReverseWeibull(c.X)
		distance, p := KolmogorovSmirnov(c.X, law.CDF)
		if got := []float64{
			law.Shape,
			law.Endpoint,
			law.Scale,
			distance,
			p,
		}; outcome != Fitted ||
			!floats.EqualApprox(got, c.Want, 1e-5) {
			t.Errorf("%d maxima: got %s %v, want %v", len(c.X), outcome, got, c.Want)
		}
	}
}

func TestUndefinedCorrelations(t *testing.T) {
	for _, x := range [][]float64{{}, {1}, {0.1, 0.1, 0.1}} {
		y := []float64{1, 2, 3}[:len(x)]
		if !math.IsNaN(Kendall(Rank(x), Rank(y))) || !math.IsNaN(Spearman(Rank(x), Rank(y))) ||
			!math.IsNaN(Pearson(x, y)) {
			t.Errorf("%v has a correlation", x)
		}
	}
}

func TestFitsThatDoNotExist(t *testing.T) {
	for want, quantile := range map[Outcome]func(p float64) float64{
		UnboundedLikelihood: func(p float64) float64 { return -math.Pow(-math.Log(p), 2) },
		NoEndpoint:          func(p float64) float64 { return math.Pow(-math.Log(p), -0.3) },
		TooFewValues:        math.Round,
	} {
		x := floats.Span(make([]float64, 50), 0.01, 0.99)
		for i, p := range x {
			x[i] = quantile(p)
		}
		if _, got := FitReverseWeibull(x); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLargeSamplesUseTheLimit(t *testing.T) {
	const n = 10000
	distance, p := KolmogorovSmirnov(floats.Span(make([]float64, n), 0.0151, 1), func(x float64) float64 { return x })
	if exact := 1 - durbin(n, distance); math.Abs(p-exact) > 1e-5 {
		t.Errorf("got %g, want %g", p, exact)
	}
}

func TestOrderAndMedian(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 10, 999, 5000} {
		for _, draw := range []func() float64{
			rng.NormFloat64, func() float64 { return 1 + rng.Float64()*1e-9 },
			func() float64 {
				return []float64{math.Inf(-1), -1, math.Copysign(0, -1), 0, 5e-324, math.Inf(1), math.Inf(1)}[rng.IntN(7)]
			},
		} {
			values, want := make([]float64, n), make([]int, n)
			for i := range values {
				values[i] = draw()
			}
			sorted := slices.Clone(values)
			if floats.ArgsortStable(sorted, want); !slices.Equal(Order(values), want) {
				t.Errorf("%d values are out of order", n)
			}
			if got, want := Median(values), (sorted[(n-1)/2]+sorted[n/2])/2; cmp.Compare(got, want) != 0 {
				t.Errorf("the median of %d values is %g, want %g", n, got, want)
			}
		}
	}
}

func TestOrderSeesTheLastBits(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	centres := []float64{0, math.Copysign(0, -1), 1, -1, 1e-320, math.Inf(1), math.Inf(-1), -1.7e9}
	for _, n := range []int{0, 1, 2, 64, 1000} {
		values, want := make([]float64, n), make([]int, n)
		for i := range values {
			values[i] = centres[rng.IntN(len(centres))] * (1 + 0x1p-52*float64(rng.IntN(9)))
			want[i] = i
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
		if got := Order(values); !slices.Equal(got, want) {
			t.Errorf("%v: got %v", values, got)
		}
	}
}
