package graph

import (
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// BatchLoss implements nn.BatchView.
func (v *view[T]) BatchLoss(par linalg.Parallel, state []T) float64 {
	if v.HasKernels() { // Each row is scored by itself, so the pieces make no difference.
		return v.Loss(par, state)
	}
	p := v.prepare(par, v.scoring, state)
	defer p.release()
	fit := nn.NewFit(v.examples.Len())
	p.newPass(par, nil).run(v.examples, fit)
	return stat.Mean(fit.Losses, nil)
}

// BatchBytes implements nn.BatchView.
func (v *view[T]) BatchBytes() int64 {
	if v.HasKernels() {
		return 0
	}
	return linalg.Bytes[T](v.examples.Len() * v.scoring.peak)
}
