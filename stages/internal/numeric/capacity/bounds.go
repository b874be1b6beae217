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
	product, sum, widest := 1.0, 0.0, 0
	for _, layer := range c.Layers {
		w := operatorOf(layer, weights)
		spectral := w.norm()
		if spectral == 0 {
			return 0
		}
		product *= layer.Scale * spectral
		sum += math.Pow(w.sumOfLengths(byColumns)/spectral, 2./3)
		widest = max(widest, w.rows, w.cols)
	}
	return product * math.Pow(sum, 1.5) * math.Log(float64(widest)) / math.Sqrt(float64(n))
}

// TraceBounds gives ρ²·t·Σ‖x_i‖²·ΠB_j²·Σ s_h²/B_h² at each checkpoint, with B the largest ‖s·W‖₂ so far.
func TraceBounds[T linalg.Float](
	par linalg.Parallel, c nn.Chain, run train.Run[T], rho float64,
) (bounds []float64, err error) {
	inputs, x := 0.0, make([]float64, run.Examples.Inputs.Width)
	for i := range run.Examples.Len() {
		data.Read(run.Examples, i, 1, x)
		inputs += linalg.Dot(x, x)
	}
	path, largest := train.NewPath(par, run), make([]float64, len(c.Layers))
	measure := func(state []T) {
		weights := path.Weights(state)
		par.For(len(c.Layers), func(i int) {
			largest[i] = max(largest[i], c.Layers[i].Scale*operatorOf(c.Layers[i], weights).norm())
		})
	}
	measure(path.Start())
	err = path.Walk(func(segment *train.Segment[T]) error {
		for _, t := range segment.Samples() {
			measure(segment.State(t))
			if len(bounds) == len(run.Checkpoints) || run.Checkpoints[len(bounds)] != t {
				continue
			}
			sum := 0.0
			for h, layer := range c.Layers {
				others := floats.Prod(largest[:h]) * floats.Prod(largest[h+1:]) * layer.Scale
				sum += others * others
			}
			bounds = append(bounds, rho*rho*run.Duration(t)*inputs*sum)
		}
		return nil
	})
	return bounds, err
}
