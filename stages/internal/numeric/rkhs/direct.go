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
	design := s.design()
	ridge := make([]float64, len(design.Observed))
	for q, o := range design.Observed {
		ridge[q] = s.ridge[o.Entry]
	}
	lower := memory.Matrix(len(ridge), len(ridge))
	if !s.Factor(s.par, design, ridge, lower) {
		return nil, errConditioning
	}
	solution := design.Gather(s.targets)
	linalg.CholeskySolve(lower, solution)
	alpha := linalg.New[float64](s.targets.Rows, s.targets.Cols)
	design.Scatter(solution, alpha)
	return s.finish(alpha, worstResidual)
}

// design lists the entries that were observed.
func (s *system) design() Design {
	design := Design{Points: s.rows.coordinates()}
	for at := range s.targets.Data {
		if _, isGap := slices.BinarySearch(s.unobserved, at); !isGap {
			design.Observed = append(design.Observed, Observation{at / s.targets.Cols, at % s.targets.Cols})
		}
	}
	return design
}
