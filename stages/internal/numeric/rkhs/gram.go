package rkhs

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// Gram writes the lower triangle of the covariance of a design's observations, and some entries above it.
func (f Family) Gram(par linalg.Parallel, d Design, out matrix) {
	f.eachPoint(par, d, d, func(p *pairs, u []float64, top, bottom int) {
		p.measure(u, bottom)
		p.covariances(d.Observed[top:bottom], out.Block(top, bottom, 0, bottom))
	})
}

// Cross writes the covariance of one design's observations with another's.
func (f Family) Cross(par linalg.Parallel, rows, cols Design, out matrix) {
	f.eachPoint(par, rows, cols, func(p *pairs, u []float64, top, bottom int) {
		p.measure(u, out.Cols)
		p.covariances(rows.Observed[top:bottom], out.Band(top, bottom))
	})
}

// Variances returns the diagonal of the Gram matrix.
func (f Family) Variances(d Design) []float64 {
	variances := make([]float64, len(d.Observed))
	ofSlope := f.slopeVariance()
	for q, o := range d.Observed {
		variances[q] = 1
		if o.Entry > 0 {
			variances[q] = ofSlope
		}
	}
	return variances
}

// Sensitivity returns the derivative of ½·Σ w∘G in each coordinate of each point, for the Gram matrix G and a
// symmetric w. Each point's observations must follow each other.
func (f Family) Sensitivity(par linalg.Parallel, d Design, w matrix) matrix {
	out := linalg.New[float64](d.Points.Rows, d.Points.Cols)
	f.eachPoint(par, d, d, func(p *pairs, u []float64, top, bottom int) {
		p.measure(u, w.Cols)
		p.differentiate(d.Observed[top:bottom], w.Band(top, bottom), out.Row(d.Observed[top].Point))
	})
	return out
}
