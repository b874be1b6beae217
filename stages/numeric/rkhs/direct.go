package rkhs

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// factor solves the system by Cholesky's method, with no jitter.
func (s *system) factor() (*Fit, error) {
	var memory scratch
	defer memory.Release()
	n, width := s.targets.Rows, s.targets.Cols
	gram := memory.Matrix(n*width, n*width)
	s.par.Chunks(n, 64, func(from, to int) {
		for i := from; i < to; i++ {
			s.fillRows(i, gram.Band(i*width, (i+1)*width))
		}
	})
	s.detach(gram)
	if !linalg.Cholesky(s.par, gram) {
		return nil, errConditioning
	}
	alpha := s.targets.Clone()
	linalg.CholeskySolve(gram, alpha.Data)
	return s.finish(alpha, 0, 0)
}

// detach gives each unobserved entry the equation α = 0, and takes it out of the others.
func (s *system) detach(gram matrix) {
	for i := 0; i < gram.Rows && s.unobserved != nil; i++ {
		for _, at := range s.unobserved {
			gram.Row(i)[at] = 0
		}
	}
	for _, at := range s.unobserved {
		clear(gram.Row(at))
		gram.Row(at)[at] = 1
	}
}

// fillRows writes point i's rows of the system's matrix, as far as the diagonal.
func (s *system) fillRows(i int, rows matrix) {
	var memory scratch
	defer memory.Release()
	u, width := s.rows.coordinates(), rows.Rows
	k, differences := s.newProfile(1, i+1, memory.Matrix), memory.Matrix(i+1, u.Cols)
	s.rows.subtract(u.Row(i), differences, k[0].Data)
	s.fill(k)
	for j := range i + 1 {
		r, k1, k2 := differences.Row(j)[:width-1], k[1].Data[j], k[2].Data[j]
		first := rows.Data[j*width:][:width]
		first[0] = k[0].Data[j]
		for m, rm := range r {
			row := rows.Data[(1+m)*rows.Stride+j*width:][:width]
			first[1+m], row[0] = k1*rm, -k1*rm
			for l, rl := range r {
				row[1+l] = -k2 * rm * rl
			}
			row[1+m] += k1
		}
	}
	for m, ridge := range s.ridge {
		rows.Row(m)[i*width+m] += ridge
	}
}
