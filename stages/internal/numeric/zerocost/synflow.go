package zerocost

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// synFlow is ln Σ w·∂R/∂w over the linear layers' weights. R sums the outputs for an image of ones, with absolute
// weights and no batch norm. Values grow with every layer, and so need float64's range.
func synFlow(par linalg.Parallel, network *graph.Blocks, weights []float64) float64 {
	absolute := make([]float64, len(weights))
	for i, w := range weights {
		absolute[i] = math.Abs(w)
	}
	ones := func(count int) linalg.Matrix[float64] {
		return linalg.Shape(slices.Repeat([]float64{1}, count), 1, count)
	}
	whole := network.WithoutBatchNorm
	call := graph.BlockCall[float64]{
		X:        ones(whole.In.Size()),
		Y:        linalg.New[float64](1, whole.Out.Size()),
		DY:       ones(whole.Out.Size()),
		DX:       linalg.New[float64](1, whole.In.Size()),
		Gradient: make([]float64, len(weights)),
	}
	graph.RunBlock(par, whole, graph.StateOf[float64](network.Graph(), absolute), call)

	gradient := graph.ListOf(network.Graph(), call.Gradient)
	total := 0.0
	for _, layer := range network.LinearLayers() {
		total += linalg.Dot(absolute[layer.From:layer.To], gradient[layer.From:layer.To])
	}
	return math.Log(total)
}
