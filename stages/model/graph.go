package model

import (
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// FromGraph makes y the output of a graph, and returns its blueprint. Kind names the model, and chooses its draws.
func FromGraph(kind string, g *graph.Graph, y graph.Value, task Task, initial Initial) (Blueprint, error) {
	if err := g.Finish(y, task.Outputs); err != nil {
		return Blueprint{}, err
	}
	return fromFinished(kind, g, task.Loss, initial, g.Draw)
}

// fromFinished is FromGraph for a graph that is finished, and has its own way to draw weights.
func fromFinished(
	kind string, g *graph.Graph, loss nn.Loss, initial Initial, draw func(*rand.Rand) []float64,
) (Blueprint, error) {
	b := describeGraph(g)
	b.Description = map[string]any{"use": kind}
	b.Given = initial.Given != nil
	start, err := initial.Start(kind, b.Tensors, draw)
	b.Float32 = func() nn.Network[float32] { return graph.NewNetwork[float32](g, loss, start()) }
	b.Float64 = func() nn.Network[float64] { return graph.NewNetwork[float64](g, loss, start()) }
	return b, err
}

// describeGraph returns what the layers alone say of a blueprint.
func describeGraph(g *graph.Graph) Blueprint {
	b := Blueprint{
		Kinked:      g.Kinked(),
		TwoModes:    g.TwoModes(),
		NoKernels:   !g.HasKernels(),
		NoHessian:   !g.HasHessian(),
		Chain:       g.Chain(),
		Activations: g.Activations(),
		BatchNorms:  g.BatchNorms(),
	}
	for _, array := range g.Arrays() {
		b.Tensors = append(b.Tensors, array.Tensor)
	}
	return b
}
