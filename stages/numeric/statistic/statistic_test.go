package statistic

import (
	"encoding/json"
	"errors"
	"math"
	"os"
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
		if got := []float64{Kendall(c.X, c.Y), Spearman(c.X, c.Y), Pearson(c.X, c.Y)}; !floats.EqualApprox(got, c.Want, 1e-12) {
			t.Errorf("%d pairs: got %v, want %v", len(c.X), got, c.Want)
		}
	}
	for _, c := range cases.Maxima {
		law, outcome := FitReverseWeibull(c.X)
		distance, p := KolmogorovSmirnov(c.X, law.CDF)
		if got := []float64{law.Shape, law.Endpoint, law.Scale, distance, p}; outcome != Fitted || !floats.EqualApprox(got, c.Want, 1e-5) {
			t.Errorf("%d maxima: got %s %v, want %v", len(c.X), outcome, got, c.Want)
		}
	}
}

func TestUndefinedCorrelations(t *testing.T) {
	for _, x := range [][]float64{{}, {1}, {0.1, 0.1, 0.1}} {
		if y := []float64{1, 2, 3}[:len(x)]; !math.IsNaN(Kendall(x, y)) || !math.IsNaN(Spearman(x, y)) || !math.IsNaN(Pearson(x, y)) {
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
