package pacbayes

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An encoding says how a learner's few numbers stand for a layer's weights. The bias counts as an input that is 1.
// It only narrows the search, so it may be learned from the rows.
type encoding struct {
	// shrink multiplies each input in training, and so the means and deviations of its weights afterwards.
	shrink []float64
	// directions has orthonormal rows, along which the means move. If it has none, each input is a direction.
	directions matrix
	rates      []float64 // Adam's, for each direction
	// The inputs of a group share their weights' deviations. members counts them.
	groups, members []int
}

func plainEncoding(inputs int) encoding {
	return encoding{
		shrink: slices.Repeat([]float64{1}, inputs), rates: slices.Repeat([]float64{meanRate}, inputs),
		groups: data.Range(0, inputs), members: slices.Repeat([]int{1}, inputs),
	}
}

// project takes weights with a row for each input to those with a row for each direction. Expand goes back.
func (e encoding) project(weights matrix) matrix { return times(e.directions, weights) }
func (e encoding) expand(weights matrix) matrix  { return times(e.directions.T(), weights) }

// times takes an empty a for the identity.
func times(a, b matrix) matrix {
	if a.Data == nil {
		return b
	}
	product := linalg.New[float32](a.Rows, b.Cols)
	linalg.Gemm(nil, 1, a, b, 0, product)
	return product
}

// features is the training rows in the first layer's encoding, which makes a step several times cheaper.
type features struct {
	encoding
	x       matrix // along each direction
	squares matrix // summed over each group
}

// newFeatures learns the encoding from a survey of the rows.
func newFeatures(par linalg.Parallel, rng *rand.Rand, shrink []float64, survey, rows data.Examples) *features {
	f := &features{encoding: encoding{shrink: shrink}}
	factors := linalg.Convert[float32](shrink)
	sample := linalg.New[float32](survey.Len(), len(shrink))
	read(survey, factors, sample)
	if largest := max(slices.Max(sample.Data), -slices.Min(sample.Data)); largest > 0 {
		linalg.Scale(sample.Data, sample.Data, 1/largest) // or the products below could overflow
	}
	f.groups, f.members = groupInputs(sample, survey)
	var shares []float64
	f.directions, shares = leadingDirections(par, rng, sample)
	for _, share := range shares {
		f.rates = append(f.rates, rateAlong(share))
	}

	indicators := linalg.New[float32](len(shrink), len(f.members))
	for j, group := range f.groups {
		indicators.Row(j)[group] = 1
	}
	onto := f.directions.T().Clone()
	f.x, f.squares = linalg.New[float32](rows.Len(), len(shares)), linalg.New[float32](rows.Len(), len(f.members))
	par.Chunks(rows.Len(), 2*blockRows, func(from, to int) {
		var scratch linalg.Scratch[float32]
		defer scratch.Release()
		x := scratch.Matrix(to-from, len(shrink))
		read(rows.Slice(from, to), factors, x)
		if onto.Rows == 0 {
			f.x.Band(from, to).CopyFrom(x)
		} else {
			linalg.Gemm(nil, 1, x, onto, 0, f.x.Band(from, to))
		}
		linalg.Mul(x.Data, x.Data, x.Data)
		linalg.Gemm(nil, 1, x, indicators, 0, f.squares.Band(from, to))
	})
	return f
}

// rateAlong is Adam's rate along a direction that has some share of the inputs' squares.
// A weak one has little to learn, and jitter along it would only add to the KL.
func rateAlong(share float64) float64 {
	const factor, fastest = 1.2, 2 * meanRate
	return min(fastest, factor*math.Cbrt(share))
}

// read writes each row's inputs, and then a 1 if x has a column for the bias, times the factors.
func read(rows data.Examples, factors []float32, x matrix) {
	width := rows.Inputs.Width
	data.ReadBlock(rows, 1, 0, 0, width, x.Block(0, x.Rows, 0, width))
	for i := range x.Rows {
		row := x.Row(i)
		if len(row) > width {
			row[width] = 1
		}
		linalg.Mul(row, row, factors)
	}
}

const (
	// The prior keeps the means from moving far along weak directions, so it costs little to leave those out.
	mostDirections = 192
	// That needs the others to hold this share of the inputs' squares, besides the first, which is often their mean.
	leastKept       = 0.9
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
			if norm := linalg.Norm(row); norm > least {
				linalg.Scale(row, row, float32(1/norm))
			} else {
				clear(row)
			}
		}
	}
}
