// Package capacity computes bounds from the norms of a network's linear layers. Start at Spectral.
package capacity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// An operator is a layer's matrix, without its scale. A convolution's has a row for each output pixel and channel.
type operator struct {
	rows, cols int
	// times sets y to the matrix times x, and back sets x to its transpose times y.
	times, back func(y, x []float64)
	// squares sets each entry of rows and cols to the sum of the squares along it.
	squares func(rows, cols []float64)
}

func operatorOf(l nn.Linear, weights []float64) operator {
	if l.Size > 0 {
		return convolutionOf(l, weights[l.Offset:])
	}
	w := linalg.Shape(weights[l.Offset:], l.Outputs, l.Inputs)
	return operator{
		rows: w.Rows, cols: w.Cols,
		times: func(y, x []float64) {
			for i := range y {
				y[i] = linalg.Dot(w.Row(i), x)
			}
		},
		back: func(y, x []float64) {
			clear(x)
			for i := range y {
				linalg.Axpy(x, w.Row(i), y[i])
			}
		},
		squares: func(rows, cols []float64) {
			for i := range rows {
				rows[i] = linalg.Dot(w.Row(i), w.Row(i))
				linalg.MulAdd(cols, w.Row(i), w.Row(i), 0)
			}
		},
	}
}

// convolution holds maps pixel by pixel, so that each tap is a product on a run of pixels.
func convolutionOf(l nn.Linear, weights []float64) operator {
	height, width := (l.Height+2*l.Padding-l.Size)/l.Stride+1, (l.Width+2*l.Padding-l.Size)/l.Stride+1
	taps, squared := make([]matrix, l.Size*l.Size), make([]matrix, l.Size*l.Size)
	for tap := range taps {
		taps[tap] = linalg.New[float64](l.Inputs, l.Outputs)
		for at := range l.Outputs * l.Inputs {
			taps[tap].Row(at % l.Inputs)[at/l.Inputs] = weights[at*len(taps)+tap]
		}
		squared[tap] = taps[tap].Clone()
		floats.Mul(squared[tap].Data, taps[tap].Data)
	}
	// eachRun visits, for each tap and row of the output, the output pixels whose tap lies in the
	// input, and those input pixels.
	eachRun := func(y, x []float64, visit func(tap int, out, in matrix)) {
		for tap := range taps {
			down, right := tap/l.Size-l.Padding, tap%l.Size-l.Padding
			first := max(0, (l.Stride-1-right)/l.Stride)
			count := min(width, (l.Width-1-right+l.Stride)/l.Stride) - first
			for row := range height {
				if from := row*l.Stride + down; count > 0 && from >= 0 && from < l.Height {
					in := matrix{Rows: count, Cols: l.Inputs, Stride: l.Stride * l.Inputs}
					in.Data = x[(from*l.Width+first*l.Stride+right)*l.Inputs:]
					visit(tap, linalg.Shape(y[(row*width+first)*l.Outputs:], count, l.Outputs), in)
				}
			}
		}
	}
	times := func(taps []matrix, y, x []float64) {
		clear(y)
		eachRun(y, x, func(tap int, out, in matrix) { linalg.Gemm(nil, 1, in, taps[tap], 1, out) })
	}
	back := func(taps []matrix, y, x []float64) {
		clear(x)
		eachRun(y, x, func(tap int, out, in matrix) { linalg.Gemm(nil, 1, out, taps[tap].T(), 1, in) })
	}
	return operator{
		rows: height * width * l.Outputs, cols: l.Height * l.Width * l.Inputs,
		times: func(y, x []float64) { times(taps, y, x) },
		back:  func(y, x []float64) { back(taps, y, x) },
		squares: func(rows, cols []float64) {
			times(squared, rows, slices.Repeat([]float64{1}, len(cols)))
			back(squared, slices.Repeat([]float64{1}, len(rows)), cols)
		},
	}
}

type matrix = linalg.Matrix[float64]

// sumOfLengths is ‖W‖₂,₁, over the rows or else the columns.
func (o operator) sumOfLengths(byColumns bool) (sum float64) {
	rows, cols := make([]float64, o.rows), make([]float64, o.cols)
	o.squares(rows, cols)
	if byColumns {
		rows = cols
	}
	for _, square := range rows {
		sum += math.Sqrt(square)
	}
	return sum
}
