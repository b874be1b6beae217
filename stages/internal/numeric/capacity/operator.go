package capacity

import (
	"math"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

type matrix = linalg.Matrix[float64]

// An operator is a layer's matrix, without its scale.
type operator interface {
	shape() (rows, cols int)
	// times sets y to the matrix times x.
	times(y, x []float64)
	// transposeTimes sets x to its transpose times y.
	transposeTimes(x, y []float64)
	// squares returns the sum of the squares along each row, and along each column.
	squares() (ofRows, ofColumns []float64)
}

func operatorOf(l nn.Linear, weights []float64) operator {
	if l.Size > 0 {
		return newConvolution(l, weights[l.Offset:])
	}
	return dense{linalg.Shape(weights[l.Offset:], l.Outputs, l.Inputs)}
}

// SpectralNorm is the largest singular value of a matrix.
func SpectralNorm(w linalg.Matrix[float64]) float64 { return spectralNorm(dense{w}) }

// spectralNorm is the root of the largest eigenvalue of WᵀW. A full SVD would be cubic in the width.
func spectralNorm(w operator) float64 {
	const tolerance = 1e-13 // a little above the rounding of a product
	rows, cols := w.shape()
	rng := data.Random("lanczos", 0, 0)
	start := make([]float64, cols)
	for i := range start {
		start[i] = rng.NormFloat64()
	}
	image := make([]float64, rows)
	gram := func(y, x []float64) {
		w.times(image, x)
		w.transposeTimes(y, image)
	}
	return math.Sqrt(LargestEigenvalue(gram, start, tolerance))
}

// sumOfLengths is ‖W‖₂,₁, over the rows or else the columns.
func sumOfLengths(w operator, byColumns bool) (sum float64) {
	squares, ofColumns := w.squares()
	if byColumns {
		squares = ofColumns
	}
	for _, square := range squares {
		sum += math.Sqrt(square)
	}
	return sum
}

// dense is the operator of a dense layer.
type dense struct{ matrix }

func (w dense) shape() (rows, cols int) { return w.Rows, w.Cols }

func (w dense) times(y, x []float64) {
	for i := range y {
		y[i] = linalg.Dot(w.Row(i), x)
	}
}

func (w dense) transposeTimes(x, y []float64) {
	clear(x)
	for i := range y {
		linalg.Axpy(x, w.Row(i), y[i])
	}
}

func (w dense) squares() (ofRows, ofColumns []float64) {
	ofRows, ofColumns = make([]float64, w.Rows), make([]float64, w.Cols)
	for i := range ofRows {
		ofRows[i] = linalg.Dot(w.Row(i), w.Row(i))
		linalg.MulAdd(ofColumns, w.Row(i), w.Row(i), 0)
	}
	return ofRows, ofColumns
}
