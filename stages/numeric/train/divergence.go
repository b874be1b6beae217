package train

import (
	"errors"
	"fmt"
	"math"
)

// Finite reports whether x is a number.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A Divergence says that training overflowed, or ended far above where it began.
type Divergence struct {
	At      float64
	descent bool
}

func (d Divergence) Error() string {
	if d.descent && d.At > 0 {
		return fmt.Sprintf("diverged at t = %.6g: lower rate", d.At)
	}
	return fmt.Sprintf("diverged at t = %.6g: the numbers overflow", d.At)
}

// Diverged is the error for an overflow at time t.
func (s Schedule) Diverged(t float64) error { return Divergence{t, s.Descends()} }

// BlewUp reports whether a run that ends at the loss last has diverged. Only the end counts:
// a spike that recovers is a result. A first loss that is mere rounding counts as 1e-14.
func BlewUp(first, last float64) bool { return last >= 1e6*max(first, 1e-14) }

// ErrUnsettled says that no accuracy is enough for a flow.
var ErrUnsettled = errors.New("the flow is too sensitive for float64: its numbers do not settle as the steps shorten")

// Stiffness says that a flow's steps are too short for it to finish.
type Stiffness struct {
	At    float64
	Steps int
}

func (s Stiffness) Error() string {
	return fmt.Sprintf("the flow is too stiff: after %d steps it is at t = %.6g, "+
		"and it cannot end within the limit of %d steps",
		s.Steps, s.At, stepLimit)
}
