package zerocost

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// entropy is that of the eigenvalues of the channels' covariance over all rows and pixels, as shares of their sum.
func entropy(par linalg.Parallel, y linalg.Matrix[float32], shape graph.Shape) float64 {
	values := eigenvalues(scatterMatrix(par, y, shape))
	for i, value := range values {
		values[i] = max(value, 0) // Rounding can leave one below zero.
	}
	const floor = 1e-8 // It is AZ-NAS's, and has a share of zero add nothing.
	total := floats.Sum(values)
	entropy := 0.0
	for _, value := range values {
		share := value / total
		entropy -= share * math.Log(share+floor)
	}
	return entropy
}

// scatterMatrix is the channels' covariance, times the number of rows and pixels.
// The means are taken off first, or large ones would round the covariance away.
func scatterMatrix(par linalg.Parallel, y linalg.Matrix[float32], shape graph.Shape) linalg.Matrix[float64] {
	pixels, channels := shape.Height*shape.Width, shape.Channels
	minusMeans := channelSums(y, channels)
	floats.Scale(-1/float64(y.Rows*pixels), minusMeans)
	shift := slices.Repeat(linalg.Convert[float32](minusMeans), pixels)
	return sumProducts(par, y.Rows, channels, channels, func(row int, scratch *linalg.Scratch[float32]) factors {
		centred := scratch.Matrix(pixels, channels)
		linalg.Add(centred.Data, y.Row(row), shift)
		return factors{centred, centred}
	})
}

// channelSums sums each channel over all rows and pixels.
func channelSums(y linalg.Matrix[float32], channels int) []float64 {
	image := make([]float32, y.Cols)
	for row := range y.Rows {
		linalg.Add(image, image, y.Row(row))
	}
	sums := make([]float64, channels)
	for pixel := range slices.Chunk(image, channels) {
		for c, x := range pixel {
			sums[c] += float64(x)
		}
	}
	return sums
}

// gain is the top singular value of the mean of dx·dyᵀ over rows and pixels, where dy was sent back through a block
// and came out as dx. It is NaN if the block is the identity, or if its input's sides are no multiples of its output's.
func gain(par linalg.Parallel, call graph.BlockCall[float32], block *graph.Block) float64 {
	in, out := block.In, block.Out
	sidesDivide := in.Height%out.Height == 0 && in.Width%out.Width == 0
	isIdentity := in == out && slices.Equal(call.DX.Data, call.DY.Data)
	if !sidesDivide || isIdentity {
		return math.NaN()
	}
	pixels := out.Height * out.Width
	depth := in.Size() / pixels
	ofRow := func(row int, scratch *linalg.Scratch[float32]) factors {
		dx := unshuffle(scratch, call.DX.Row(row), in, out)
		return factors{linalg.Shape(dx, pixels, depth), linalg.Shape(call.DY.Row(row), pixels, out.Channels)}
	}
	product := sumProducts(par, call.DY.Rows, depth, out.Channels, ofRow)
	return topSingularValue(par, product) / float64(call.DY.Rows*pixels)
}

// topSingularValue takes it from the smaller of the two Gram matrices.
func topSingularValue(par linalg.Parallel, m linalg.Matrix[float64]) float64 {
	if m.Rows < m.Cols {
		m = m.T().Clone()
	}
	gram := linalg.New[float64](m.Cols, m.Cols)
	linalg.Gemm(par, 1, m.T(), m, 0, gram)
	return math.Sqrt(slices.Max(eigenvalues(gram)))
}

// unshuffle gives an image the sides of a smaller one, by making each patch of its pixels one pixel.
// The channels are not in PyTorch's order, which changes no singular value.
func unshuffle(scratch *linalg.Scratch[float32], image []float32, in, out graph.Shape) []float32 {
	down := in.Height / out.Height
	if down == 1 { // The pixels of a patch already follow each other.
		return image
	}
	patches := scratch.Vector(len(image))
	run := in.Width / out.Width * in.Channels
	for line := range in.Height {
		for column := range out.Width {
			pixel := line/down*out.Width + column
			copy(patches[(pixel*down+line%down)*run:][:run], image[(line*out.Width+column)*run:])
		}
	}
	return patches
}

// factors have a row for each pixel of one image.
type factors struct{ a, b linalg.Matrix[float32] }

// chunkRows is how many rows are summed in float32, by one thread, before float64 takes over.
const chunkRows = 16

// sumProducts returns Σ aᵀb over the rows of a batch, as a matrix of height × width.
func sumProducts(
	par linalg.Parallel, rows, height, width int, ofRow func(row int, scratch *linalg.Scratch[float32]) factors,
) linalg.Matrix[float64] {
	parts := make([]linalg.Matrix[float32], (rows+chunkRows-1)/chunkRows)
	par.Chunks(rows, chunkRows, func(from, to int) {
		var scratch linalg.Scratch[float32]
		part := linalg.New[float32](height, width)
		for row := from; row < to; row++ {
			f := ofRow(row, &scratch)
			linalg.Product(1, f.a.T().Windows(), linalg.InPlace(&scratch, f.b), 1, part)
			scratch.Release()
		}
		parts[from/chunkRows] = part
	})
	sum := linalg.New[float64](height, width)
	for _, part := range parts {
		for i, x := range part.Data {
			sum.Data[i] += float64(x)
		}
	}
	return sum
}

// momentNumbers estimates how many float32 numbers entropy and gain hold.
func momentNumbers(block *graph.Block, rows int) int {
	const copiesInFloat64 = 4 // They are the sum, its transpose, its Gram matrix, and that of the eigenvalues' solver.
	out := block.Out
	depth := max(out.Channels, block.In.Size()/(out.Height*out.Width))
	chunks := rows/chunkRows + 1
	return (chunks + 2*copiesInFloat64) * depth * out.Channels
}

// eigenvalues are those of a symmetric matrix, or a NaN if it is not finite.
func eigenvalues(m linalg.Matrix[float64]) []float64 {
	total := floats.Sum(m.Data)
	if math.IsNaN(total) || math.IsInf(total, 0) {
		return []float64{math.NaN()}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(m.Rows, m.Data), false) {
		return []float64{math.NaN()}
	}
	return eigen.Values(nil)
}
