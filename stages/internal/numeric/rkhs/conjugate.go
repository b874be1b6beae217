package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// conjugate is the state of preconditioned conjugate gradients on A·α = targets. Its user decides when to stop.
type conjugate struct {
	multiply     func(v, out matrix) // by A
	precondition func(v, out matrix) // by something near A⁻¹

	alpha, residual, direction, work matrix
	// energy is the residual's product with its preconditioned self, as it was before the last step.
	energy float64
}

func newConjugate(multiply, precondition func(v, out matrix), targets matrix) *conjugate {
	blank := func() matrix { return linalg.New[float64](targets.Rows, targets.Cols) }
	return &conjugate{
		multiply:     multiply,
		precondition: precondition,
		alpha:        blank(),
		residual:     targets.Clone(),
		direction:    blank(),
		work:         blank(),
		energy:       1, // It only scales the first direction, which is zero.
	}
}

// step turns the direction towards the preconditioned residual, and moves α to the least error along it.
func (c *conjugate) step() {
	c.precondition(c.residual, c.work)
	previous := c.energy
	c.energy = linalg.Dot(c.residual.Data, c.work.Data)
	linalg.Scale(c.direction.Data, c.direction.Data, c.energy/previous)
	linalg.Add(c.direction.Data, c.direction.Data, c.work.Data)

	c.multiply(c.direction, c.work)
	length := c.energy / linalg.Dot(c.direction.Data, c.work.Data)
	linalg.Axpy(c.alpha.Data, c.direction.Data, length)
	linalg.Axpy(c.residual.Data, c.work.Data, -length)
}
