package rkhs

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Factor writes the Cholesky factor of a design's Gram matrix, with a ridge added to each entry of its diagonal,
// to the lower triangle of out. It adds no jitter, and reports whether that matrix is positive definite.
func (f Family) Factor(par linalg.Parallel, d Design, ridge []float64, out matrix) bool {
	f.Gram(par, d, out)
	for q := range ridge {
		out.Row(q)[q] += ridge[q]
	}
	return linalg.Cholesky(par, out)
}

// factor solves the system by Cholesky's method.
func (s *system) factor() (*Fit, error) {
	var memory scratch
	defer memory.Release()
	design, ridge := Design{Points: s.rows.coordinates()}, []float64(nil)
	for at := range s.targets.Data {
		if _, isGap := slices.BinarySearch(s.unobserved, at); !isGap {
			o := Observation{at / s.targets.Cols, at % s.targets.Cols}
			design.Observed, ridge = append(design.Observed, o), append(ridge, s.ridge[o.Entry])
		}
	}
	lower := memory.Matrix(len(ridge), len(ridge))
	if !s.Factor(s.par, design, ridge, lower) {
		return nil, errConditioning
	}
	solution, alpha := design.Gather(s.targets), linalg.New[float64](s.targets.Rows, s.targets.Cols)
	linalg.CholeskySolve(lower, solution)
	design.Scatter(solution, alpha)
	return s.finish(alpha, 0, 0)
}
