package rkhs

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A Method is a way to solve the linear system.
type Method string

// The methods.
const (
	Auto      Method = "auto"
	Direct    Method = "direct"
	Iterative Method = "iterative"
)

// Ridge is the problem of minimizing mean[(y − f(x))² + β‖g − ∇f(x)‖²] + λ‖f‖².
type Ridge struct {
	Kernel
	Lambda, Beta float64
	Method       Method
	Tolerance    float64 // of the iterative method's relative residual
}

// A Fit is the minimizer.
type Fit struct {
	Iterations int
	Norm       float64   // in the RKHS, or NaN where rounding hides it
	Residual   float64   // of the linear system, relative
	Fitted     []float64 // the values at the training points

	system       *system
	coefficients matrix
}

// system is (G + diag(ridge))·α = targets, with a row of α for each point.
type system struct {
	operator
	centre, factors []float64
	ridge           []float64 // for each column of α
	targets         matrix
	// unobserved lists the entries of α whose derivatives were not given. They stay zero, and have no equation.
	unobserved []int
}

const (
	// directUnknowns is the size up to which Cholesky is the quicker method, and fallbackUnknowns up to which it fits.
	directUnknowns   = 1500
	fallbackUnknowns = 12000
	// worstResidual is the largest that rounding may leave in an answer.
	worstResidual = 1e-6
)

func (r Ridge) unknowns(n, d int) int {
	if r.Beta == 0 {
		return n
	}
	return n * (d + 1)
}

func (r Ridge) method(n, d int) Method {
	switch {
	case r.Method != Auto:
		return r.Method
	case r.unknowns(n, d) <= directUnknowns || r.Lambda == 0:
		return Direct
	}
	return Iterative
}

// Solve fits the rows of targets, each a value and, unless β is zero, a gradient. A derivative that is NaN
// was not observed, and is left out of the loss. Solve asks reserve for what memory it needs.
func (r Ridge) Solve(par linalg.Parallel, x, targets matrix, reserve func(bytes int64) error) (*Fit, error) {
	s, unknowns := r.newSystem(par, x, targets), r.unknowns(x.Rows, x.Cols)
	if r.method(x.Rows, x.Cols) == Iterative {
		limit, canFallBack := maxIterations, r.Method == Auto && unknowns <= fallbackUnknowns
		if canFallBack { // give up once Cholesky would have finished
			limit = min(limit, 20+int(math.Pow(float64(unknowns), 3)/3/s.productCost()/2))
		}
		if err := reserve(s.iterativeBytes()); err != nil {
			return nil, err
		}
		if unknowns <= directUnknowns {
			r.Tolerance = min(r.Tolerance, 1e-10)
		}
		fit, err := s.iterate(r.Tolerance, limit)
		if err == nil || !canFallBack {
			return fit, err
		}
	}
	if err := reserve(linalg.Bytes[float64](unknowns * unknowns)); err != nil {
		return nil, err
	}
	return s.factor()
}

func (r Ridge) newSystem(par linalg.Parallel, x, targets matrix) *system {
	n, columns := x.Rows, r.unknowns(1, x.Cols)
	s := &system{
		factors: r.factors(x.Cols),
		ridge:   []float64{float64(n) * r.Lambda},
		targets: targets.Block(0, n, 0, columns).Clone(),
	}
	s.centre = centreOf(x, s.factors)
	for m := range columns - 1 { // derivatives in the scaled coordinates are larger by the length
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

// finish measures a solution afresh, and refuses one that rounding has spoilt.
func (s *system) finish(alpha matrix, iterations int, tolerance float64) (*Fit, error) {
	image := linalg.New[float64](alpha.Rows, alpha.Cols)
	s.apply(alpha, image)
	fit := &Fit{Iterations: iterations, Norm: norm(alpha.Data, image.Data), system: s, coefficients: alpha}
	fit.Fitted = image.Block(0, image.Rows, 0, 1).Clone().Data
	s.addRidge(alpha, image)
	floats.Sub(image.Data, s.targets.Data)
	if miss := s.size(image); miss != 0 {
		fit.Residual = miss / s.size(s.targets)
	}
	if !(fit.Residual <= max(worstResidual, 2*tolerance)) {
		return nil, fmt.Errorf("%w (the residual is %.1e)", errConditioning, fit.Residual)
	}
	return fit, nil
}

// norm is √(αᵀGα), given Gα. Coefficients that cancel each other can be so large that the rounding of G decides it.
// It is then NaN.
func norm(alpha, image []float64) float64 {
	const rounding = 2e-15 // of an entry of G
	square := linalg.Dot(alpha, image)
	if rounding*linalg.Dot(alpha, alpha) > 2e-3*square {
		return math.NaN()
	}
	return math.Sqrt(square)
}

// Predict returns the value and the gradient at each row of x.
func (f *Fit) Predict(x matrix) matrix {
	s, out := f.system, linalg.New[float64](x.Rows, x.Cols+1)
	cross := operator{Family: s.Family, par: s.par, rows: newPoints(x, s.centre, s.factors), cols: s.cols}
	cross.apply(f.coefficients, out)
	for i := range out.Rows {
		floats.Mul(out.Row(i)[1:], s.factors)
	}
	return out
}
