package measure

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/internal/numeric/capacity"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Curvature sums up a Hessian.
type Curvature struct {
	Top float64 // the largest eigenvalue
	// Trace is a mean over random directions, and TraceError its standard error.
	Trace, TraceError float64
}

// eigenvalueTolerance is a little above what float32 can tell apart in a product with the Hessian.
const eigenvalueTolerance = 1e-5

// lanczosCost is about how many of the trace's vectors take as long as the eigenvalue. It is only for showing progress.
const lanczosCost = 60

// DirectionsAtOnce is how many directions go through one pass over the examples, for a state of so many numbers.
func DirectionsAtOnce(size int) int {
	const (
		numbers = 1 << 24 // in all the directions, which bounds their memory
		most    = 25      // With more, the pass itself no longer counts.
	)
	return min(max(numbers/size, 1), most)
}

// Sharpness measures a network's Hessian. It takes the trace from so many vectors of ±1 (Hutchinson, 1989).
// Directions are drawn as lists of weights, so that they do not depend on how the network holds them.
func Sharpness[T linalg.Float](par linalg.Parallel, network nn.Network[T], hessian nn.Hessian[T],
	vectors, seed int, progress func(share float64),
) Curvature {
	size := len(network.Weights(par, network.Start()))
	var forms []float64 // vᵀHv for each direction v
	for len(forms) < vectors {
		directions := make([][]T, min(vectors-len(forms), DirectionsAtOnce(size)))
		par.For(len(directions), func(i int) { directions[i] = network.State(signs(size, seed, len(forms)+i)) })
		forms = append(forms, hessian.Forms(par, directions)...)
		progress(float64(len(forms)) / float64(vectors+lanczosCost))
	}
	trace, deviation := stat.MeanStdDev(forms, nil)
	return Curvature{
		Top:        topEigenvalue(par, network, hessian, size, seed),
		Trace:      trace,
		TraceError: deviation / math.Sqrt(float64(vectors)),
	}
}

// signs returns the vector of random ±1 with some index.
func signs(size, seed, index int) []float64 {
	rng := data.Random("sharpness", seed, index)
	vector := make([]float64, size)
	var bits uint64
	for i := range vector {
		if i%64 == 0 {
			bits = rng.Uint64()
		}
		vector[i] = float64(2*int(bits&1) - 1)
		bits >>= 1
	}
	return vector
}

func topEigenvalue[T linalg.Float](par linalg.Parallel, network nn.Network[T], hessian nn.Hessian[T],
	size, seed int,
) float64 {
	// The start is normal, since signs are often orthogonal to an eigenvector of a small network.
	rng := data.Random("sharpness lanczos", seed, 0)
	start := make([]float64, size)
	for i := range start {
		start[i] = rng.NormFloat64()
	}
	// Buffers and frozen weights would add eigenvalues of zero.
	state := network.State(start)
	clear(state[network.Trainable():])
	start = linalg.Convert[float64](network.Weights(par, state))

	product := make([]T, len(state))
	times := func(y, x []float64) {
		hessian.Times(par, network.State(x), product)
		for i, entry := range network.Weights(par, product) {
			y[i] = float64(entry)
		}
	}
	return capacity.LargestEigenvalue(times, start, eigenvalueTolerance)
}
