package data

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// An Encoding turns a stored row of a table into a model's inputs, as the row is read. It has an entry for each
// stored column. A sample of a large table so gets scales of its own, without a copy of the table.
type Encoding []Column

// A Column encodes a number as (x − Centre)/Scale, or the code of a category as indicators.
type Column struct {
	Centre, Scale float64
	// Indicator holds the indicator of each code, or −1 for a category that has none. It is nil for a number.
	Indicator []int
	// Means holds the mean of each of the column's inputs, which stands in for NaN. That of a number is not yet scaled.
	Means []float64
}

// Encoded returns inputs that read the same stored rows through an encoding. With nil they read as stored.
func (in *Inputs) Encoded(encoding Encoding) *Inputs {
	encoded := *in
	encoded.Width = in.storedWidth()
	encoded.encoding = encoding
	for _, column := range encoding {
		encoded.Width += len(column.Means) - 1
	}
	return &encoded
}

// Encoding returns what the rows are read through, or nil.
func (in *Inputs) Encoding() Encoding { return in.encoding }

// storedWidth is the length of a row before any encoding.
func (in *Inputs) storedWidth() int {
	if in.encoding != nil {
		return len(in.encoding)
	}
	return in.Width
}

// Scales returns, for each input, the length of its unit in the file's units.
// A derivative in an input, divided by its scale, is the derivative in the file's column.
func (in *Inputs) Scales() []float64 {
	scales := slices.Repeat([]float64{1}, in.Width)
	at := 0
	for _, column := range in.encoding {
		if column.Indicator == nil {
			scales[at] = column.Scale
		}
		at += len(column.Means)
	}
	return scales
}

// encode writes the inputs of a stored row, times scale, to x.
func encode[T linalg.Float](encoding Encoding, stored []float64, scale float64, x []T) {
	for j, column := range encoding {
		value := stored[j]
		inputs := x[:len(column.Means)]
		x = x[len(inputs):]
		switch {
		case column.Indicator == nil:
			if math.IsNaN(value) {
				value = column.Means[0]
			}
			inputs[0] = T((value - column.Centre) / column.Scale * scale)
		case math.IsNaN(value):
			for k, share := range column.Means {
				inputs[k] = T(share * scale)
			}
		default:
			clear(inputs)
			if k := column.Indicator[int(value)]; k >= 0 {
				inputs[k] = T(scale)
			}
		}
	}
}

// encodeGradient applies the chain rule to stored derivatives. An indicator has none.
func (encoding Encoding) encodeGradient(stored, gradient []float64) {
	for j, column := range encoding {
		derivative := math.NaN()
		if column.Indicator == nil {
			derivative = stored[j] * column.Scale
		}
		for k := range column.Means {
			gradient[k] = derivative
		}
		gradient = gradient[len(column.Means):]
	}
}
