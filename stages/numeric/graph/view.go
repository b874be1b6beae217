package graph

import (
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A view is a network on some examples. It implements nn.CurvedView and nn.BatchView.
type view[T linalg.Float] struct {
	*network[T]
	examples data.Examples
}

// scoringPlan says how scores cut the rows into pieces, and where the threads go. Each thread takes a piece of its
// own, unless batch norm needs large pieces. They then work on one together.
func (n *network[T]) scoringPlan(par linalg.Parallel) (across, within linalg.Parallel, pieceRows int) {
	if !n.HasKernels() {
		return nil, par, nn.ScoringBatch
	}
	return par, nil, n.pieceRows()
}

// score hands visit each piece of the rows, with a pass that only goes forwards.
func (v *view[T]) score(par linalg.Parallel, state []T, visit func(p *pass[T], from, to int)) {
	p := v.prepare(par, v.scoring, state)
	defer p.release()
	across, within, pieceRows := v.scoringPlan(par)
	nn.EvenPieces(across, v.examples.Len(), pieceRows, func(from, to int) {
		visit(p.newPass(within, nil), from, to)
	})
}

func (v *view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	fit := nn.NewFit(v.examples.Len())
	v.score(par, state, func(p *pass[T], from, to int) {
		p.run(v.examples.Slice(from, to), fit.From(from))
	})
	return fit
}

func (v *view[T]) Outputs(par linalg.Parallel, state []T) linalg.Matrix[T] {
	outputs := linalg.New[T](v.examples.Len(), v.output().Out.Size())
	v.score(par, state, func(p *pass[T], from, to int) {
		p.outputs = outputs.Band(from, to)
		p.run(v.examples.Slice(from, to), nn.Fit{})
	})
	return outputs
}

func (v *view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return v.Evaluate(par, state).MeanLoss()
}

// BatchLoss implements nn.BatchView.
func (v *view[T]) BatchLoss(par linalg.Parallel, state []T) float64 {
	if v.HasKernels() { // Each row is scored by itself, so the pieces make no difference.
		return v.Loss(par, state)
	}
	p := v.prepare(par, v.scoring, state)
	defer p.release()
	fit := nn.NewFit(v.examples.Len())
	p.newPass(par, nil).run(v.examples, fit)
	return fit.MeanLoss()
}

// BatchBytes implements nn.BatchView.
func (v *view[T]) BatchBytes() int64 {
	if v.HasKernels() {
		return 0
	}
	return linalg.Bytes[T](v.examples.Len() * v.scoring.peak)
}

func (v *view[T]) Gradient(par linalg.Parallel, state []T, scale T, gradient []T) {
	passRows := v.gradientRows()
	if !v.HasKernels() { // Batch norm must see all the rows together.
		passRows = v.examples.Len()
	}
	clear(gradient)
	v.meanGradient(par, v.differentiating, passRows, state, scale, gradient)
}

// meanGradient runs a program on at most passRows rows at a time. The trainable part of gradient must start as zeros.
func (v *view[T]) meanGradient(par linalg.Parallel, program *program, passRows int, state []T, scale T, gradient []T) {
	p := v.prepare(par, program, state)
	defer p.release()
	n := v.examples.Len()
	unusedFit := nn.NewFit(min(n, passRows))
	pass := p.newPass(par, gradient)
	for from := 0; from < n; from += passRows {
		pass.run(v.examples.Slice(from, from+passRows), unusedFit)
	}
	linalg.Scale(gradient[:v.trainable], gradient, scale/T(n))
}

// A stepView is the view of a network whose batch norm keeps running statistics.
type stepView[T linalg.Float] struct{ kernelView[T] }

// StepGradient implements nn.StepView. No layer is random, so it ignores the seed and the step.
func (v stepView[T]) StepGradient(par linalg.Parallel, state []T, _, _ int, next []T) {
	clear(next[:v.trainable])
	copy(next[v.trainable:], state[v.trainable:])
	v.meanGradient(par, v.training, v.examples.Len(), state, 1, next)
}
