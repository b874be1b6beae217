package train

import (
	"fmt"
	"math"
)

// Finite reports whether x is a number.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A Divergence says that training overflowed.
type Divergence struct {
	At     float64
	advice string
}

func (d Divergence) Error() string { return fmt.Sprintf("diverged at t = %.6g: %s", d.At, d.advice) }

// Diverged is the error for an overflow at time t.
func (s Schedule) Diverged(t float64) error {
	if s.Descends() && t > 0 {
		return Divergence{t, "lower rate, or scale the data down"}
	}
	return Divergence{t, "scale the data down, or set precision: float64"}
}
