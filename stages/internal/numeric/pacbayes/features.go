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
	// The inputs of a group have the same deviations for their weights. members counts them.
	groups, members []int
}

// plainEncoding gives each input a direction and a group of its own.
func plainEncoding(inputs int) encoding {
	return encoding{
		shrink:  slices.Repeat([]float64{1}, inputs),
		rates:   slices.Repeat([]float64{meanRate}, inputs),
		groups:  data.Range(0, inputs),
		members: slices.Repeat([]int{1}, inputs),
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
	largest := largestMagnitude(sample.Data)
	if largest > 0 { // Raw units could make the products below overflow.
		linalg.Scale(sample.Data, sample.Data, 1/largest)
	}
	f.groups, f.members = groupInputs(sample, survey)
	var shares []float64
	f.directions, shares = leadingDirections(par, rng, sample)
	for _, share := range shares {
		f.rates = append(f.rates, rateAlong(share))
	}
	f.encode(par, rows, factors)
	return f
}

func largestMagnitude(values []float32) float32 { return max(slices.Max(values), -slices.Min(values)) }

// encode sets x and squares. The factors are shrink, in float32.
func (f *features) encode(par linalg.Parallel, rows data.Examples, factors []float32) {
	indicators := linalg.New[float32](len(factors), len(f.members)) // 1 where an input is in a group
	for j, group := range f.groups {
		indicators.Row(j)[group] = 1
	}
	onto := f.directions.T().Clone()
	f.x = linalg.New[float32](rows.Len(), len(f.rates))
	f.squares = linalg.New[float32](rows.Len(), len(f.members))
	par.Chunks(rows.Len(), 2*blockRows, func(from, to int) {
		var scratch linalg.Scratch[float32]
		defer scratch.Release()
		x := scratch.Matrix(to-from, len(factors))
		read(rows.Slice(from, to), factors, x)
		if onto.Rows == 0 {
			f.x.Band(from, to).CopyFrom(x)
		} else {
			linalg.Gemm(nil, 1, x, onto, 0, f.x.Band(from, to))
		}
		linalg.Mul(x.Data, x.Data, x.Data)
		linalg.Gemm(nil, 1, x, indicators, 0, f.squares.Band(from, to))
	})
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
