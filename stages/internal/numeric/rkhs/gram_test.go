package rkhs

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// withGaps returns a design that lacks about a third of its derivatives.
func withGaps(rng *rand.Rand, n, d int) Design {
	targets := random(rng, n, d+1)
	for at := range targets.Data {
		if at%(d+1) > 0 && rng.IntN(3) == 0 {
			targets.Data[at] = math.NaN()
		}
	}
	return Design{random(rng, n, d), Observe(targets)}
}

func TestSensitivityIsTheDerivative(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, family := range families {
		design := withGaps(rng, 7, 3)
		n := len(design.Observed)
		w, gram := random(rng, n, n), linalg.New[float64](n, n)
		linalg.Mirror(nil, w)
		want := fd.Gradient(nil, func(coordinates []float64) float64 {
			moved := Design{linalg.Shape(coordinates, 7, 3), design.Observed}
			family.Cross(nil, moved, moved, gram)
			return floats.Dot(w.Data, gram.Data) / 2
		}, slices.Clone(design.Points.Data), &fd.Settings{Formula: fd.Central})
		if got := family.Sensitivity(nil, design, w); !floats.EqualApprox(got.Data, want, 1e-7) {
			t.Errorf("%s: got %v, want %v", family, got.Data, want)
		}
	}
}

func TestDeflatedSolverAgreesWithCholesky(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for _, family := range families {
		whole := withGaps(rng, 30, 3)
		n := len(whole.Observed)
		ridge, targets := slices.Repeat([]float64{1e-3}, n), random(rng, 1, n).Data
		positions, part := slices.Sorted(slices.Values(rng.Perm(n)[:n/3])), Design{Points: whole.Points}
		for _, q := range positions {
			part.Observed = append(part.Observed, whole.Observed[q])
		}
		ofWhole, ofPart := linalg.New[float64](n, n), linalg.New[float64](n/3, n/3)
		if !family.Factor(nil, whole, ridge, ofWhole) || !family.Factor(nil, part, ridge[:n/3], ofPart) {
			t.Fatalf("%s: no factor", family)
		}
		solver, want := family.Deflate(nil, whole, positions, ofPart), slices.Clone(targets)
		linalg.CholeskySolve(ofWhole, want)
		if got := solver.Solve(ridge, ridge, targets, 1e-18, 1000); !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s: got %v, want %v", family, got, want)
		}
		if solver.Solve(ridge, ridge, targets, 1e-18, 3) != nil {
			t.Errorf("%s: it gave an answer that had not converged", family)
		}
	}
}
