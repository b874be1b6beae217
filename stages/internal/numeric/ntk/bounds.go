package ntk

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// ErrSingular says that float64 cannot invert a kernel well enough.
var ErrSingular = errors.New("the kernel matrix is too ill-conditioned to invert in float64: " +
	"some rows are zero, nearly equal or too many for their dimension")

// CaoGu is L·√(yᵀΘ⁻¹y/n). It is NaN if two equal rows differ in y.
func CaoGu(par linalg.Parallel, a mlp.Architecture, x matrix, y []float64) (float64, error) {
	rows, labels, agree := distinct(x, y, 0)
	if !agree {
		return math.NaN(), nil
	}
	theta, noise := Kernel(par, a, rows)
	square, err := labelNorm(par, theta, noise, labels)
	return float64(a.Depth()) * math.Sqrt(square/float64(x.Rows)), err
}

// Arora is √(2·yᵀH⁻¹y/n). H sees only directions, so it is NaN if two rows that point the same way differ in y.
func Arora(par linalg.Parallel, x matrix, y []float64) (float64, error) {
	slack := 8 * linalg.Epsilon[float64]() // Scaling a row to the length 1 rounds it a few times.
	rows, labels, agree := distinct(directionsOf(x).matrix, y, slack)
	if !agree {
		return math.NaN(), nil
	}
	square, err := labelNorm(par, firstLayer(par, directions{rows}), rounding, labels)
	return math.Sqrt(2 * square / float64(x.Rows)), err
}

// distinct drops each row whose cells are all within a relative slack of an earlier row's.
// It reports whether the dropped rows agree with those in y.
func distinct(x matrix, y []float64, slack float64) (rows matrix, labels []float64, agree bool) {
	alike := func(a, b float64) bool { return math.Abs(a-b) <= slack*math.Abs(a) }
	rows = linalg.New[float64](x.Rows, x.Cols)
	const sameSum = 1e-9 // far above the slack, and the rounding of a sum
	var sums []float64   // Comparing these first spares reading rows that start with many zeros.
	for i := range x.Rows {
		sum := floats.Norm(x.Row(i), 1)
		twin := -1
		for j := range labels {
			if math.Abs(sum-sums[j]) <= sameSum*sum && slices.EqualFunc(x.Row(i), rows.Row(j), alike) {
				twin = j
				break
			}
		}
		switch {
		case twin < 0:
			copy(rows.Row(len(labels)), x.Row(i))
			labels = append(labels, y[i])
			sums = append(sums, sum)
		case labels[twin] != y[i]:
			return rows, labels, false
		}
	}
	return rows.Band(0, len(labels)), labels, true
}

// labelNorm returns yᵀK⁻¹y, unless the noise in K's entries could move it by 0.1%. It overwrites K's lower triangle.
func labelNorm(par linalg.Parallel, kernel matrix, noise float64, y []float64) (float64, error) {
	const allowed = 1e-3
	sizes := diagonal(kernel)
	if !linalg.Cholesky(par, kernel) {
		return 0, ErrSingular
	}
	solution := slices.Clone(y)
	linalg.CholeskySolve(kernel, solution)
	square := floats.Dot(y, solution)
	doubt := 0.0
	for i, alpha := range solution {
		doubt += noise * sizes[i] * alpha * alpha
	}
	if !(doubt < allowed*square) {
		return 0, ErrSingular
	}
	return square, nil
}
