package rkhs

import (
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

// These are numbers of unknowns.
const (
	// directUnknowns is the size up to which Cholesky's is the quicker method.
	directUnknowns = 1500
	// fallbackUnknowns is the size up to which it takes over from conjugate gradients that fail, in about a gigabyte.
	fallbackUnknowns = 12000
)

// smallTolerance is the most that a system of up to directUnknowns gets, since more iterations cost it little.
const smallTolerance = 1e-10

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
	s := r.newSystem(par, x, targets)
	unknowns := r.unknowns(x.Rows, x.Cols)
	if r.method(x.Rows, x.Cols) == Iterative {
		if err := reserve(s.iterativeBytes()); err != nil {
			return nil, err
		}
		tolerance := r.Tolerance
		if unknowns <= directUnknowns {
			tolerance = min(tolerance, smallTolerance)
		}
		canFallBack := r.Method == Auto && unknowns <= fallbackUnknowns
		if !canFallBack {
			return s.iterate(tolerance, maxIterations)
		}
		if fit, err := s.iterate(tolerance, s.iterationsWorthTrying()); err == nil {
			return fit, nil
		}
	}
	if err := reserve(linalg.Bytes[float64](unknowns * unknowns)); err != nil {
		return nil, err
	}
	return s.factor()
}

// Predict returns the value and the gradient at each row of x.
func (f *Fit) Predict(x matrix) matrix {
	s := f.system
	out := linalg.New[float64](x.Rows, x.Cols+1)
	cross := operator{Family: s.Family, par: s.par, rows: newPoints(x, s.centre, s.factors), cols: s.cols}
	cross.apply(f.coefficients, out)
	for i := range out.Rows {
		floats.Mul(out.Row(i)[1:], s.factors)
	}
	return out
}
