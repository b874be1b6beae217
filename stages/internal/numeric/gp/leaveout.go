package gp

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// leaveOut predicts each site of the sample from all the others, in closed form, with the parameters and the amplitude
// as they are. A derivative that was not observed is NaN. It reports false if rounding leaves no answer.
//
// Let P be K⁻¹ − meanShift·meanShiftᵀ, and B its block at a site. The errors there are B⁻¹·alpha, and their
// covariance is the amplitude times B⁻¹.
func (p *posterior) leaveOut(par linalg.Parallel) (Prediction, bool) {
	var memory scratch
	defer memory.Release()
	s, n := p.sample, p.lower.Rows
	root := memory.Matrix(n, n)
	linalg.InvertLower(par, p.lower, root)
	left := unknown(s.z.Rows, s.z.Cols)
	for top, bottom := range s.siteRanges() {
		size := bottom - top
		columns := root.Block(top, n, top, bottom)
		shift := linalg.Shape(p.meanShift[top:], size, 1)
		block, blockRoot := linalg.New[float64](size, size), linalg.New[float64](size, size)
		linalg.Gemm(par, 1, columns.T(), columns, 0, block)
		linalg.Gemm(par, -1, shift, shift.T(), 1, block)
		if !linalg.Cholesky(par, block) {
			return left, false
		}
		linalg.InvertLower(par, block, blockRoot)
		misses := solve(block, p.alpha[top:bottom])
		var slope float64 // of the bend, at the point's value, which comes before its derivatives
		for q, o := range s.observed[top:bottom] {
			predicted := p.targets[top+q] - misses[q]
			out := left.Means.Row(o.Point)
			if o.Entry > 0 {
				out[o.Entry] = predicted * slope * p.stretch.Row(o.Point)[o.Entry-1]
				continue
			}
			out[0], slope = p.valueBend().undo(predicted)
			left.Deviations[o.Point] = slope * math.Sqrt(p.amplitude) * linalg.Norm(column(blockRoot, q))
		}
	}
	return left, true
}
