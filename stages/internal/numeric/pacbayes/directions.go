package pacbayes

import (
	"math/rand/v2"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

const (
	// The prior keeps the means from moving far along weak directions, so it costs little to leave those out.
	mostDirections = 192
	// That needs the others to hold this share of the inputs' squares, besides the first, which is often their mean.
	leastKept = 0.9
	// powerIterations can be few, since only the span of the directions matters.
	powerIterations = 3
)

// leadingDirections returns about the leading right singular vectors of x, and the share of its squares along each.
// If they would miss too much, it returns none, and the shares of its columns.
func leadingDirections(par linalg.Parallel, rng *rand.Rand, x matrix) (directions matrix, shares []float64) {
	directions = linalg.New[float32](min(mostDirections, x.Rows, x.Cols), x.Cols)
	for i := range directions.Data {
		directions.Data[i] = float32(rng.NormFloat64())
	}
	along := linalg.New[float32](x.Rows, directions.Rows)
	linalg.Gemm(par, 1, x, directions.T(), 0, along)
	for range powerIterations {
		linalg.Gemm(par, 1, along.T(), x, 0, directions)
		orthonormalize(directions)
		linalg.Gemm(par, 1, x, directions.T(), 0, along)
	}
	total := linalg.Dot(x.Data, x.Data)
	shares = columnShares(along, total)
	missed := 1 - linalg.Dot(along.Data, along.Data)/total
	if directions.Rows == mostDirections && missed > (1-leastKept)*(1-shares[0]) {
		return matrix{}, columnShares(x, total)
	}
	return directions, shares
}

// columnShares divides each column's sum of squares by a total.
func columnShares(x matrix, total float64) []float64 {
	squares := make([]float32, x.Cols)
	for i := range x.Rows {
		linalg.MulAdd(squares, x.Row(i), x.Row(i), 0)
	}
	shares := linalg.Convert[float64](squares)
	if total > 0 {
		linalg.Scale(shares, shares, 1/total)
	}
	return shares
}

// orthonormalize is Gram and Schmidt's method on the rows. One that the earlier ones span becomes zero.
func orthonormalize(m matrix) {
	for i := range m.Rows {
		row := m.Row(i)
		// The first round may leave little but rounding. If the second loses half of that, there was nothing else.
		for _, least := range []float64{1e-15, 0.5} {
			for j := range i {
				linalg.Axpy(row, m.Row(j), float32(-linalg.Dot(row, m.Row(j))))
			}
			norm := linalg.Norm(row)
			if norm > least {
				linalg.Scale(row, row, float32(1/norm))
			} else {
				clear(row)
			}
		}
	}
}
