package train

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Energy is ∫‖∇L‖² dt since the interval opened, for the batch's mean loss L:
// the mean of the loss path kernel over the batch.
type Energy[T linalg.Float] struct {
	integral Integral
	opening  float64 // L when the interval opened
	dropped  bool    // L has since fallen by far more than its rounding
}

// clearDrop is how many roundings of the loss a drop in it must be, to keep four digits.
const clearDrop = 1e4

// Add returns the energy at the stops of a panel that are read. On a flow it is the drop in L, from the first
// stop at which rounding no longer swamps that. Before it, and on a descent, the gradient's norm is integrated.
func (e *Energy[T]) Add(segment *Segment[T], panel Panel) []float64 {
	par := segment.path.par
	flows := segment.odeSteps != nil
	if panel.Opens && flows {
		e.opening = segment.Batch.Loss(par, segment.start)
		e.dropped = false
	}
	totals := make([]float64, len(panel.Stops))
	early := 0 // stops before the drop is clear
	for i, stop := range panel.Stops {
		if flows && (stop.read() || !e.dropped) {
			totals[i] = e.opening - segment.Batch.Loss(par, segment.State(stop.Time))
			e.dropped = e.dropped || totals[i] > clearDrop*linalg.Epsilon[T]()*e.opening
		}
		if !e.dropped {
			early++
		}
	}
	if early > 0 {
		squares := Sample(segment, panel, func(state []T) float64 {
			return segment.Batch.SquaredGradientNorm(par, state)
		})
		copy(totals[:early], e.integral.Add(panel, squares))
	}
	for i := range totals {
		totals[i] = max(totals[i], 0) // a stop inside a panel has negative weights
	}
	return totals
}
