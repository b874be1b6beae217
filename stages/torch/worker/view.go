package worker

import (
	"gonum.org/v1/gonum/stat"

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

func (v *view[T]) Outputs(_ linalg.Parallel, state []T) linalg.Matrix[T] {
	outputs := linalg.New[T](v.examples.Len(), v.outputs())
	v.with(func(p *process) error { return v.fetch(p, "outputs", state, arguments{}, outputs.Data) })
	return outputs
}

func (v *view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	outputs, fit := v.Outputs(par, state), nn.NewFit(v.examples.Len())
	nn.Apply(v.loss, v.examples, outputs, linalg.New[T](outputs.Rows, outputs.Cols), fit)
	return fit
}

func (v *view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return stat.Mean(v.Evaluate(par, state).Losses, nil)
}

func (v *view[T]) Gradient(_ linalg.Parallel, state []T, scale T, gradient []T) {
	v.with(func(p *process) error { return v.fetch(p, "gradient", state, arguments{}, gradient[:v.trainable]) })
	for i := range v.trainable {
		gradient[i] *= scale
	}
	clear(gradient[v.trainable:])
}

func (v *view[T]) SquaredGradientNorm(par linalg.Parallel, state []T) float64 {
	gradient := make([]T, v.trainable)
	v.Gradient(par, state, 1, gradient)
	return linalg.Dot(gradient, gradient)
}

// StepGradient implements nn.StepView.
func (v *view[T]) StepGradient(_ linalg.Parallel, state []T, seed, step int, next []T) {
	v.with(func(p *process) error {
		return v.fetch(p, "step_gradient", state, arguments{"seed": stepSeed(seed, step)}, next)
	})
}

func (v *view[T]) Norms(par linalg.Parallel, state []T, withMean bool) nn.Norms {
	rows := make([]T, v.examples.Len())
	v.with(func(p *process) error {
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
	v.with(func(p *process) error {
		v.prepareTangents(p)
		v.setState(p, state)
		return p.fetch("kernel", arguments{"rows": v.pick(p, sets...), "left": v.examples.Len()}, rows...)
	})
}
