package gp

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Prediction has a row for each point.
type Prediction struct {
	// Means holds the value and then the gradient. A derivative that cannot be known is NaN.
	Means matrix
	// Deviations are the standard deviations of a new value, noise included.
	Deviations []float64
}

// unknown is NaN throughout.
func unknown(rows, inputs int) Prediction {
	nan := []float64{math.NaN()}
	means := linalg.Shape(slices.Repeat(nan, rows*(1+inputs)), rows, 1+inputs)
	return Prediction{means, slices.Repeat(nan, rows)}
}

// put copies the rows of another prediction to some of this one's.
func (p Prediction) put(rows []int, from Prediction) {
	for i, row := range rows {
		copy(p.Means.Row(row), from.Means.Row(i))
		p.Deviations[row] = from.Deviations[i]
	}
}

// Predict predicts at each row of x.
func (p *Process) Predict(x matrix) Prediction {
	z := p.inputs(x)
	blended := p.combine(func(m *member) Prediction { return m.predict(p.par, m.fitted, z) })
	return p.restore(blended, data.Range(0, x.Rows))
}

// LeaveOut predicts each training row from the others, without those whose inputs are all but the same.
// If only a part of the rows was factored, the others are that part's.
func (p *Process) LeaveOut() Prediction {
	s := p.sample
	outside := slices.DeleteFunc(data.Range(0, s.z.Rows), func(row int) bool {
		_, inside := slices.BinarySearch(p.part, row)
		return inside
	})
	blended := p.combine(func(m *member) Prediction {
		all := unknown(s.z.Rows, s.z.Cols)
		all.put(p.part, m.leftOut)
		ofPart := m.surface(m.mean, m.alpha)
		all.put(outside, m.predict(p.par, ofPart, s.pick(outside).z))
		return all
	})
	return p.restore(blended, p.places)
}
