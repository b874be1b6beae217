package data

import (
	"runtime"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Read writes the features of example i, times scale, to x.
func Read[T linalg.Float](e Examples, i int, scale float64, x []T) {
	in := e.Inputs
	if in.Pixels == nil {
		readNumbers(e, i, scale, x[:in.Width])
		return
	}
	if e.moves == nil {
		readPixels(in, e.Rows[i], 0, in.Width, scale, x)
		return
	}
	area := in.Side * in.Side
	for plane, mean := range in.Mean {
		stored := in.Pixels[e.Rows[i]*in.Width+plane*area:][:area]
		pixels := moved(e.moves[i], stored, in.Side, in.Side)
		linalg.FromBytes(x[plane*area:][:area], pixels, T(mean), T(scale/in.Deviation[plane]))
	}
}

// readPixels writes features [left, right) of an image to the same places of x.
func readPixels[T linalg.Float](in *Inputs, row, left, right int, scale float64, x []T) {
	image := in.Pixels[row*in.Width:]
	area := in.Side * in.Side
	for plane, mean := range in.Mean {
		from, to := max(left, plane*area), min(right, (plane+1)*area)
		if from < to {
			linalg.FromBytes(x[from:to], image[from:to], T(mean), T(scale/in.Deviation[plane]))
		}
	}
}

func readNumbers[T linalg.Float](e Examples, i int, scale float64, x []T) {
	in := e.Inputs
	width := in.storedWidth()
	stored := in.Numbers[e.Rows[i]*width:][:width]
	if in.encoding != nil {
		encode(in.encoding, stored, scale, x)
	} else {
		convert(x, stored, scale)
	}
	if e.moves != nil {
		for plane := range slices.Chunk(x, in.Grid.Height*in.Grid.Width) {
			copy(plane, moved(e.moves[i], plane, in.Grid.Height, in.Grid.Width))
		}
	}
}

func convert[T linalg.Float](x []T, stored []float64, scale float64) {
	for j, v := range stored[:len(x)] {
		x[j] = T(v * scale)
	}
}

// PlainPixels reports whether the examples are images of bytes that are not augmented, which are the quickest to read.
func (e Examples) PlainPixels() bool { return e.Inputs.Pixels != nil && !e.Augmented() }

// ReadBlock returns features [left, right) of the examples from top on, times scale.
// They lie in x, which has a row for each example and a column for every feature.
func ReadBlock[T linalg.Float](e Examples, scale float64, top, left, right int, x linalg.Matrix[T]) linalg.Matrix[T] {
	in := e.Inputs
	rows := e.Rows[top : top+x.Rows]
	if e.PlainPixels() {
		prefetch(in, rows, left, right)
	}
	for i, row := range rows {
		switch {
		case e.Augmented() || in.encoding != nil:
			Read(e, top+i, scale, x.Row(i))
		case in.Pixels != nil:
			readPixels(in, row, left, right, scale, x.Row(i))
		default:
			convert(x.Row(i)[left:right], in.Numbers[row*in.Width+left:], scale)
		}
	}
	return x.Block(0, x.Rows, left, right)
}

// prefetch touches each cache line of some images. They lie far apart, and arrive sooner when asked for together.
func prefetch(in *Inputs, rows []int, left, right int) {
	const cacheLine = 64 // bytes
	var sum byte
	for _, row := range rows {
		pixels := in.Pixels[row*in.Width:][left:right]
		for at := 0; at < len(pixels); at += cacheLine {
			sum += pixels[at]
		}
	}
	runtime.KeepAlive(sum)
}

// chunkRows is how many rows a thread reads at a time: enough to repay the hand-over, and few enough that their
// prefetched images stay in the cache.
const chunkRows = 256

// Matrix returns the examples' features, times scale, one row each.
func Matrix[T linalg.Float](par linalg.Parallel, e Examples, scale float64) linalg.Matrix[T] {
	x := linalg.New[T](e.Len(), e.Inputs.Width)
	par.Chunks(e.Len(), chunkRows, func(from, to int) {
		ReadBlock(e, scale, from, 0, x.Cols, x.Band(from, to))
	})
	return x
}
