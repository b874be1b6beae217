package train

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Energy is ∫‖∇L‖² dt since the interval opened, for the batch's mean loss L:
// the mean of the loss path kernel over the batch.
type Energy[T linalg.Float] struct {
	integral Integral
	opening  float64 // L
	dropped  bool
}

// Add returns the energy at the stops of a panel that are read. On a flow it is the drop in L, from the first
// stop at which rounding no longer swamps that. Before it, and on a descent, the gradient's norm is integrated.
func (e *Energy[T]) Add(segment *Segment[T], panel Panel) []float64 {
	par, flows := segment.path.par, segment.odeSteps != nil
	if panel.Opens && flows {
		e.opening, e.dropped = segment.Batch.Loss(par, segment.start), false
	}
	totals, unknown := make([]float64, len(panel.Stops)), 0
	for i, stop := range panel.Stops {
		if flows && (stop.read() || !e.dropped) {
			totals[i] = e.opening - segment.Batch.Loss(par, segment.State(stop.Time))
			e.dropped = e.dropped || totals[i] > 1e4*linalg.Epsilon[T]()*e.opening
		}
		if !e.dropped {
			unknown++
		}
	}
	if unknown > 0 {
		copy(totals[:unknown], e.integral.Add(panel, Sample(segment, panel, func(state []T) float64 { return segment.Batch.SquaredGradientNorm(par, state) })))
	}
	for i := range totals {
		totals[i] = max(totals[i], 0) // a stop inside a panel has negative weights
	}
	return totals
}
