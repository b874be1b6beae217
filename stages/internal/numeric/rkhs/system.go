package rkhs

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// system is (G + diag(ridge))·α = targets, with a row of α for each point.
type system struct {
	operator
	// A point is (x − centre)·factors.
	centre, factors []float64
	ridge           []float64 // for each column of α
	targets         matrix
	// unobserved lists the entries of α whose derivatives were not given. They stay zero, and have no equation.
	unobserved []int
}

func (r Ridge) newSystem(par linalg.Parallel, x, targets matrix) *system {
	n, columns := x.Rows, r.unknowns(1, x.Cols)
	s := &system{
		factors: r.factors(x.Cols),
		ridge:   []float64{float64(n) * r.Lambda},
		targets: targets.Block(0, n, 0, columns).Clone(),
	}
	s.centre = centreOf(x, s.factors)
	// A derivative in the scaled coordinates is larger by the length.
	for m := range columns - 1 {
		length := r.length(m)
		s.ridge = append(s.ridge, s.ridge[0]*length*length/r.Beta)
		for i := range n {
			s.targets.Row(i)[1+m] *= length
		}
	}
	for at, target := range s.targets.Data {
		if math.IsNaN(target) && at%columns > 0 {
			s.unobserved = append(s.unobserved, at)
		}
	}
	s.mask(s.targets)
	u := newPoints(x, s.centre, s.factors)
	s.operator = operator{Family: r.Family, par: par, rows: u, cols: u}
	return s
}

// mask clears the entries that were not observed.
func (s *system) mask(v matrix) {
	for _, at := range s.unobserved {
		v.Data[at] = 0
	}
}

// addRidge turns out from G·α into the left side of the system.
func (s *system) addRidge(alpha, out matrix) {
	for i := range out.Rows {
		linalg.MulAdd(out.Row(i), s.ridge, alpha.Row(i), 0)
	}
	s.mask(out)
}

// size is a residual's norm, with its derivatives in the user's coordinates.
func (s *system) size(residual matrix) float64 {
	sum := 0.0
	for i := range residual.Rows {
		row := residual.Row(i)
		sum += row[0] * row[0]
		for m, slope := range row[1:] {
			sum += slope * slope * s.factors[m] * s.factors[m]
		}
	}
	return math.Sqrt(sum)
}

var errConditioning = errors.New("the linear system is too ill-conditioned for float64: raise lambda, " +
	"shorten the kernel's length, or merge repeated points")

// worstResidual is the largest that rounding may leave in an answer, relative to the targets.
const worstResidual = 1e-6

// finish measures a solution afresh, and refuses one whose relative residual is above a limit.
func (s *system) finish(alpha matrix, limit float64) (*Fit, error) {
	image := linalg.New[float64](alpha.Rows, alpha.Cols)
	s.apply(alpha, image)
	fit := &Fit{Norm: norm(alpha.Data, image.Data), system: s, coefficients: alpha}
	fit.Fitted = image.Block(0, image.Rows, 0, 1).Clone().Data
	s.addRidge(alpha, image)
	floats.Sub(image.Data, s.targets.Data)
	miss := s.size(image)
	if miss != 0 { // Targets of zero would give 0/0.
		fit.Residual = miss / s.size(s.targets)
	}
	if !(fit.Residual <= limit) {
		return nil, fmt.Errorf("%w (the residual is %.1e)", errConditioning, fit.Residual)
	}
	return fit, nil
}

// norm is √(αᵀGα), given Gα. Coefficients that cancel each other can be so large that the rounding of G decides it.
// It is then NaN.
func norm(alpha, image []float64) float64 {
	const (
		rounding = 2e-15 // of an entry of G
		allowed  = 2e-3  // of the square, which is 0.1% of the norm
	)
	square := linalg.Dot(alpha, image)
	if rounding*linalg.Dot(alpha, alpha) > allowed*square {
		return math.NaN()
	}
	return math.Sqrt(square)
}
