package gp

import (
	"math"

	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
)

// zeroSlope is the scaled derivative below which the least noise hides it.
const zeroSlope = 1e-7

// zeros counts an input's observed derivatives if they are all zero, and is otherwise 0.
func (s *sample) zeros(input int) (count int) {
	for i := range s.z.Rows {
		size := math.Abs(s.targets.Row(i)[1+input])
		if size > zeroSlope {
			return 0
		}
		if !math.IsNaN(size) {
			count++
		}
	}
	return count
}

// inertInputs lists the inputs that do nothing, as derivatives of zero in most rows and no others show.
func (s *sample) inertInputs() (inert []int) {
	for m := range s.targets.Cols - 1 {
		if 2*s.zeros(m) > s.z.Rows {
			inert = append(inert, m)
		}
	}
	return inert
}

// forgetZeroColumns makes gaps of any input's derivatives that are all zero. The likelihood would gain
// without end from them, by letting the amplitude vanish and calling all else noise.
func (s *sample) forgetZeroColumns() {
	for m := range s.targets.Cols - 1 {
		if s.zeros(m) == 0 {
			continue
		}
		for i := range s.z.Rows {
			s.targets.Row(i)[1+m] = math.NaN()
		}
	}
	s.observed = rkhs.Observe(s.targets)
}
