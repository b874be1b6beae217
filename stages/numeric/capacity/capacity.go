// Package capacity computes bounds from the norms of an MLP's weights.
package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// Spectral is Π‖W‖₂·(Σ(‖W‖₂,₁/‖W‖₂)^⅔)^(3/2)·ln(largest width)/√n on the scaled weights.
func Spectral(a mlp.Architecture, weights []float64, byColumns bool, n int) float64 {
	product, sum := 1.0, 0.0
	for i, layer := range mlp.Layers(a, weights) {
		w, spectral, lengths := layer.Weight, spectralNorm(layer.Weight), 0.0
		if spectral == 0 {
			return 0
		}
		if byColumns {
			w = w.T().Clone()
		}
		for row := range w.Rows {
			lengths += floats.Norm(w.Row(row), 2)
		}
		product, sum = product*a.Scale(i)*spectral, sum+math.Pow(lengths/spectral, 2./3)
	}
	return product * math.Pow(sum, 1.5) * math.Log(float64(slices.Max(a.Widths))) / math.Sqrt(float64(n))
}

// spectralNorm is the largest singular value, by the Lanczos method on wᵀw. A full SVD would be cubic in the width.
func spectralNorm(w linalg.Matrix[float64]) float64 {
	rng, next := data.Random("lanczos", 0, 0), make([]float64, w.Cols)
	for i := range next {
		next[i] = rng.NormFloat64()
	}
	var basis [][]float64
	var diagonal, beside []float64
	for top, length, settled := 0.0, floats.Norm(next, 2), 0; ; {
		v := floats.ScaleTo(make([]float64, w.Cols), 1/length, next)
		basis = append(basis, v)
		clear(next)
		for row := range w.Rows {
			linalg.Axpy(next, w.Row(row), linalg.Dot(w.Row(row), v))
		}
		diagonal = append(diagonal, linalg.Dot(next, v))
		for _, earlier := range slices.Backward(basis) {
			linalg.Axpy(next, earlier, -linalg.Dot(next, earlier))
		}
		values := slices.Clone(diagonal)
		gonum.Implementation{}.Dsterf(len(values), values, slices.Clone(beside))
		if settled++; values[len(values)-1] > top*(1+1e-13) {
			settled = 0
		}
		top, length = values[len(values)-1], floats.Norm(next, 2)
		if settled == 4 || length <= 1e-13*top || len(basis) > min(w.Rows, w.Cols-1) {
			return math.Sqrt(top)
		}
		beside = append(beside, length)
	}
}

// TraceBounds gives ρ²·t·Σ‖x_i‖²·ΠB_j²·Σ s_h²/B_h² at each checkpoint, with B the largest ‖s·W‖₂ so far.
func TraceBounds[T linalg.Float](par linalg.Parallel, a mlp.Architecture, run train.Run[T], rho float64) (bounds []float64, err error) {
	inputs, x := 0.0, make([]float64, a.Widths[0])
	for i := range run.Examples.Len() {
		data.Read(run.Examples, i, 1, x)
		inputs += linalg.Dot(x, x)
	}
	path, largest := train.NewPath(par, run), make([]float64, a.Depth())
	measure := func(state []T) {
		layers := mlp.Layers(a, path.Weights(state))
		par.For(len(layers), func(i int) { largest[i] = max(largest[i], a.Scale(i)*spectralNorm(layers[i].Weight)) })
	}
	measure(path.Start())
	err = path.Walk(func(segment *train.Segment[T]) error {
		for _, t := range segment.Samples() {
			measure(segment.State(t))
			for len(bounds) < len(run.Checkpoints) && run.Checkpoints[len(bounds)] == t {
				sum := 0.0
				for h := range largest {
					others := floats.Prod(largest[:h]) * floats.Prod(largest[h+1:]) * a.Scale(h)
					sum += others * others
				}
				bounds = append(bounds, rho*rho*t*inputs*sum)
			}
		}
		return nil
	})
	return bounds, err
}
