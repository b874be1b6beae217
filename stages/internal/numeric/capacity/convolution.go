package capacity

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A convolution is an operator with a row for each output pixel and channel.
// It holds maps pixel by pixel, so that each tap is one product on a run of pixels.
type convolution struct {
	nn.Linear
	outHeight, outWidth int
	// taps has a matrix of Inputs × Outputs for each place in the window, row by row.
	taps []matrix
}

func newConvolution(l nn.Linear, weights []float64) convolution {
	outSide := func(side int) int { return (side+2*l.Padding-l.Size)/l.Stride + 1 }
	c := convolution{Linear: l, outHeight: outSide(l.Height), outWidth: outSide(l.Width)}
	window := l.Size * l.Size
	for tap := range window {
		w := linalg.New[float64](l.Inputs, l.Outputs)
		for output := range l.Outputs {
			for input := range l.Inputs {
				w.Row(input)[output] = weights[(output*l.Inputs+input)*window+tap]
			}
		}
		c.taps = append(c.taps, w)
	}
	return c
}

func (c convolution) shape() (rows, cols int) {
	return c.outHeight * c.outWidth * c.Outputs, c.Height * c.Width * c.Inputs
}

func (c convolution) times(y, x []float64) {
	clear(y)
	c.eachRun(y, x, func(w, out, in matrix) { linalg.Gemm(nil, 1, in, w, 1, out) })
}

func (c convolution) transposeTimes(x, y []float64) {
	clear(x)
	c.eachRun(y, x, func(w, out, in matrix) { linalg.Gemm(nil, 1, out, w.T(), 1, in) })
}

// squares convolves maps of ones with the squared weights.
func (c convolution) squares() (ofRows, ofColumns []float64) {
	squared := c
	squared.taps = nil
	for _, w := range c.taps {
		w = w.Clone()
		floats.Mul(w.Data, w.Data)
		squared.taps = append(squared.taps, w)
	}
	rows, cols := c.shape()
	ofRows, ofColumns = make([]float64, rows), make([]float64, cols)
	squared.times(ofRows, slices.Repeat([]float64{1}, cols))
	squared.transposeTimes(ofColumns, slices.Repeat([]float64{1}, rows))
	return ofRows, ofColumns
}

// eachRun visits each tap and row of the output y. It gives the tap's weights, the output pixels for which
// the tap lies inside the input x, and those input pixels. A pixel is a row of its channels.
func (c convolution) eachRun(y, x []float64, visit func(w, out, in matrix)) {
	for tap, w := range c.taps {
		// The tap lies so far from the output pixel's own place in the input.
		down := tap/c.Size - c.Padding
		right := tap%c.Size - c.Padding
		first := max(0, (c.Stride-1-right)/c.Stride)
		end := min(c.outWidth, (c.Width-1-right+c.Stride)/c.Stride)
		if end <= first {
			continue
		}
		for outRow := range c.outHeight {
			inRow := outRow*c.Stride + down
			if inRow < 0 || inRow >= c.Height {
				continue
			}
			outPixel := outRow*c.outWidth + first
			inPixel := inRow*c.Width + first*c.Stride + right
			out := linalg.Shape(y[outPixel*c.Outputs:], end-first, c.Outputs)
			in := matrix{Rows: end - first, Cols: c.Inputs, Stride: c.Stride * c.Inputs, Data: x[inPixel*c.Inputs:]}
			visit(w, out, in)
		}
	}
}
