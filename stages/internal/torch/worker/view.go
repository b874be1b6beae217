package worker

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A view costs nothing to make. Its rows go to a worker with the first question about them.
type view[T linalg.Float] struct {
	*network[T]
	examples data.Examples
}

// fetch asks a question about the view's examples in some state.
func (v *view[T]) fetch(p *process, method string, state []T, given arguments, answer []T) error {
	v.setState(p, state)
	given["rows"] = v.pick(p, v.examples)
	return p.fetch(method, given, bytesOf(answer))
}

// scoredTogether is the most rows in one question about scores. It matters only where rows see each other.
func (v *view[T]) scoredTogether() int {
	if v.ScoresBatches {
		return nn.ScoringBatch
	}
	return v.examples.Len()
}

// piece views examples [from, to).
func (v *view[T]) piece(from, to int) *view[T] {
	return &view[T]{v.network, v.examples.Slice(from, to)}
}

func (v *view[T]) Outputs(_ linalg.Parallel, state []T) linalg.Matrix[T] {
	return v.outputsInPieces(state, v.scoredTogether())
}

// outputsInPieces asks about at most pieceRows rows at a time. Those see each other, if the module scores batches.
func (v *view[T]) outputsInPieces(state []T, pieceRows int) linalg.Matrix[T] {
	outputs := linalg.New[T](v.examples.Len(), v.outputs())
	nn.EvenPieces(nil, outputs.Rows, max(1, pieceRows), func(from, to int) {
		v.withWorker(func(p *process) error {
			return v.piece(from, to).fetch(p, "outputs", state, arguments{}, outputs.Band(from, to).Data)
		})
	})
	return outputs
}

func (v *view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	return v.fit(v.Outputs(par, state))
}

// BatchLoss implements nn.BatchView.
func (v *view[T]) BatchLoss(_ linalg.Parallel, state []T) float64 {
	outputs := v.outputsInPieces(state, v.examples.Len())
	return v.fit(outputs).MeanLoss()
}

// BatchBytes implements nn.BatchView. A pass forwards keeps no more than one that goes back.
func (v *view[T]) BatchBytes() int64 {
	if !v.ScoresBatches || !v.pool.Recipe.OnCPU() {
		return 0
	}
	return linalg.Bytes[T](v.examples.Len() * v.Activations)
}

// fit applies the loss in Go, so that every kind of network is scored by the same code.
func (v *view[T]) fit(outputs linalg.Matrix[T]) nn.Fit {
	fit := nn.NewFit(outputs.Rows)
	nn.Apply(v.loss, v.examples, outputs, linalg.New[T](outputs.Rows, outputs.Cols), fit)
	return fit
}

func (v *view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return v.Evaluate(par, state).MeanLoss()
}

func (v *view[T]) Gradient(_ linalg.Parallel, state []T, scale T, gradient []T) {
	v.withWorker(func(p *process) error {
		return v.fetch(p, "gradient", state, arguments{}, gradient[:v.trainable])
	})
	for i := range v.trainable {
		gradient[i] *= scale
	}
	clear(gradient[v.trainable:])
}

func (v *view[T]) SquaredGradientNorm(_ linalg.Parallel, state []T) float64 {
	gradient := make([]T, v.trainable)
	v.withWorker(func(p *process) error {
		return v.fetch(p, "mean_of_gradients", state, arguments{}, gradient)
	})
	return linalg.Dot(gradient, gradient)
}

// StepGradient implements nn.StepView.
func (v *view[T]) StepGradient(_ linalg.Parallel, state []T, seed, step int, next []T) {
	v.withWorker(func(p *process) error {
		return v.fetch(p, "step_gradient", state, arguments{"seed": stepSeed(seed, step)}, next)
	})
}

func (v *view[T]) Norms(par linalg.Parallel, state []T, withMean bool) nn.Norms {
	rows := make([]T, v.examples.Len())
	v.withWorker(func(p *process) error {
		v.prepareTangents(p)
		return v.fetch(p, "norms", state, arguments{}, rows)
	})
	norms := nn.Norms{Rows: linalg.Convert[float64](rows)}
	if withMean {
		norms.OfMean = v.SquaredGradientNorm(par, state)
	}
	return norms
}

// Kernel implements nn.KernelView.
func (v *view[T]) Kernel(_ linalg.Parallel, state []T, other nn.View[T], kernel linalg.Matrix[T]) {
	sets := []data.Examples{v.examples}
	if right := other.(*view[T]); right != v {
		sets = append(sets, right.examples)
	}
	rows := make([][]byte, kernel.Rows)
	for i := range rows {
		rows[i] = bytesOf(kernel.Row(i))
	}
	v.withWorker(func(p *process) error {
		v.prepareTangents(p)
		v.setState(p, state)
		return p.fetch("kernel", arguments{"rows": v.pick(p, sets...), "left": v.examples.Len()}, rows...)
	})
}
