// Package capacity computes bounds from the norms of a network's linear layers. Start at Spectral.
package capacity

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// Spectral is Π‖W‖₂·(Σ(‖W‖₂,₁/‖W‖₂)^⅔)^(3/2)·ln(largest width)/√n, on the layers' scaled matrices.
func Spectral(c nn.Chain, weights []float64, byColumns bool, n int) float64 {
	product, sum := 1.0, 0.0
	widest := 0
	for _, layer := range c.Layers {
		w := operatorOf(layer, weights)
		spectral := spectralNorm(w)
		if spectral == 0 {
			return 0
		}
		product *= layer.Scale * spectral
		sum += math.Pow(sumOfLengths(w, byColumns)/spectral, 2./3)
		rows, cols := w.shape()
		widest = max(widest, rows, cols)
	}
	return product * math.Pow(sum, 1.5) * math.Log(float64(widest)) / math.Sqrt(float64(n))
}

// TraceBounds gives ρ²·t·Σ‖x_i‖²·ΠB_j²·Σ s_h²/B_h² at each checkpoint, with B the largest ‖s·W‖₂ so far.
func TraceBounds[T linalg.Float](
	par linalg.Parallel, c nn.Chain, run train.Run[T], rho float64,
) (bounds []float64, err error) {
	path := train.NewPath(par, run)
	largest := make([]float64, len(c.Layers)) // B
	measure := func(state []T) {
		weights := path.Weights(state)
		par.For(len(c.Layers), func(h int) {
			layer := c.Layers[h]
			largest[h] = max(largest[h], layer.Scale*spectralNorm(operatorOf(layer, weights)))
		})
	}
	inputs := sumOfSquares(run.Examples)
	measure(path.Start())
	err = path.Walk(func(segment *train.Segment[T]) error {
		for _, t := range segment.Samples() {
			measure(segment.State(t))
			atCheckpoint := len(bounds) < len(run.Checkpoints) && run.Checkpoints[len(bounds)] == t
			if atCheckpoint {
				bounds = append(bounds, rho*rho*run.Duration(t)*inputs*gradientGain(c, largest))
			}
		}
		return nil
	})
	return bounds, err
}

// gradientGain is ΠB_j²·Σ s_h²/B_h². It does not divide, since a B may be zero.
func gradientGain(c nn.Chain, largest []float64) (sum float64) {
	for h, layer := range c.Layers {
		others := floats.Prod(largest[:h]) * floats.Prod(largest[h+1:]) * layer.Scale
		sum += others * others
	}
	return sum
}

// sumOfSquares is Σ‖x_i‖².
func sumOfSquares(examples data.Examples) (sum float64) {
	x := make([]float64, examples.Inputs.Width)
	for i := range examples.Len() {
		data.Read(examples, i, 1, x)
		sum += linalg.Dot(x, x)
	}
	return sum
}
