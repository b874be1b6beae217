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
	pixels, channels := shape.Height*shape.Width, shape.Channels
	byPixel := func(image []float32) linalg.Matrix[float32] { return linalg.Shape(image, pixels, channels) }

	// The means are taken off first, or large ones would round the covariance away.
	total := make([]float32, y.Cols)
	for row := range y.Rows {
		linalg.Add(total, total, y.Row(row))
	}
	sums := make([]float64, channels)
	for pixel := range slices.Chunk(total, channels) {
		for c, x := range pixel {
			sums[c] += float64(x)
		}
	}
	floats.Scale(-1/float64(y.Rows*pixels), sums)
	shift := slices.Repeat(linalg.Convert[float32](sums), pixels)

	scatter := sumProducts(par, y.Rows, channels, channels, func(row int, scratch *linalg.Scratch[float32]) factors {
		centred := scratch.Vector(y.Cols)
		linalg.Add(centred, y.Row(row), shift)
		return factors{byPixel(centred), byPixel(centred)}
	})
	values := eigenvalues(scatter)
	for i, value := range values {
		values[i] = max(value, 0)
	}
	const floor = 1e-8 // as in AZ-NAS, so that a share of zero adds nothing
	sum, entropy := floats.Sum(values), 0.0
	for _, value := range values {
		share := value / sum
		entropy -= share * math.Log(share+floor)
	}
	return entropy
}

// gain is the top singular value of the mean of g′gᵀ over rows and pixels, where g was sent back through a block
// and came out as g′. It is NaN if the block is the identity, or if its input's sides are no multiples of its output's.
func gain(par linalg.Parallel, s graph.BlockCall[float32], block *graph.Block) float64 {
	in, out := block.In, block.Out
	if !unshuffles(block) || in == out && slices.Equal(s.DX.Data, s.DY.Data) {
		return math.NaN()
	}
	pixels := out.Height * out.Width
	depth := in.Size() / pixels
	ofRow := func(row int, scratch *linalg.Scratch[float32]) factors {
		back := unshuffle(scratch, s.DX.Row(row), in, out)
		return factors{linalg.Shape(back, pixels, depth), linalg.Shape(s.DY.Row(row), pixels, out.Channels)}
	}
	product := sumProducts(par, s.DY.Rows, depth, out.Channels, ofRow)
	if product.Rows < product.Cols {
		product = product.T().Clone()
	}
	gram := linalg.New[float64](product.Cols, product.Cols)
	linalg.Gemm(par, 1, product.T(), product, 0, gram)
	return math.Sqrt(slices.Max(eigenvalues(gram))) / float64(s.DY.Rows*pixels)
}

func unshuffles(block *graph.Block) bool {
	return block.In.Height%block.Out.Height == 0 && block.In.Width%block.Out.Width == 0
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

// sumProducts returns Σ aᵀb over the rows of a batch, which is a matrix of some height and width.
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
	const copiesInFloat64 = 4
	out := block.Out
	depth := max(out.Channels, block.In.Size()/(out.Height*out.Width))
	return (rows/chunkRows + 1 + 2*copiesInFloat64) * depth * out.Channels
}

// eigenvalues are those of a symmetric matrix, or a NaN if it is not finite.
func eigenvalues(m linalg.Matrix[float64]) []float64 {
	var eigen mat.EigenSym
	total := floats.Sum(m.Data)
	if math.IsNaN(total) || math.IsInf(total, 0) || !eigen.Factorize(mat.NewSymDense(m.Rows, m.Data), false) {
		return []float64{math.NaN()}
	}
	return eigen.Values(nil)
}
