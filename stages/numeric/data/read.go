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
	start := e.Rows[i] * in.Width
	area := in.Side * in.Side
	for plane, mean := range in.Mean {
		pixels, out := in.Pixels[start+plane*area:][:area], x[plane*area:][:area]
		if e.moves != nil {
			pixels = moved(e.moves[i], pixels, in.Side, in.Side)
		}
		linalg.FromBytes(out, pixels, T(mean), T(scale/in.Deviation[plane]))
	}
}

func readNumbers[T linalg.Float](e Examples, i int, scale float64, x []T) {
	in, width := e.Inputs, e.Inputs.storedWidth()
	stored := in.Numbers[e.Rows[i]*width:][:width]
	if in.encoding != nil {
		encode(in.encoding, stored, scale, x)
	} else {
		for j, v := range stored {
			x[j] = T(v * scale)
		}
	}
	if e.moves != nil {
		for plane := range slices.Chunk(x, in.Grid.Height*in.Grid.Width) {
			copy(plane, moved(e.moves[i], plane, in.Grid.Height, in.Grid.Width))
		}
	}
}

// ReadRows writes the features of the examples from first on, times scale, to the rows of x.
func ReadRows[T linalg.Float](e Examples, first int, scale float64, x linalg.Matrix[T]) {
	if e.Inputs.Pixels != nil {
		prefetch(e.Inputs, e.Rows[first:first+x.Rows])
	}
	for i := range x.Rows {
		Read(e, first+i, scale, x.Row(i))
	}
}

// prefetch touches each cache line of some images. They lie far apart, and arrive sooner when asked for together.
func prefetch(in *Inputs, rows []int) {
	var sum byte
	for _, row := range rows {
		pixels := in.Pixels[row*in.Width:][:in.Width]
		for at := 0; at < len(pixels); at += 64 {
			sum += pixels[at]
		}
	}
	runtime.KeepAlive(sum)
}

// Matrix returns the examples' features, times scale, one row each.
func Matrix[T linalg.Float](par linalg.Parallel, e Examples, scale float64) linalg.Matrix[T] {
	x := linalg.New[T](e.Len(), e.Inputs.Width)
	par.Chunks(e.Len(), 256, func(from, to int) {
		ReadRows(e, from, scale, x.Band(from, to))
	})
	return x
}
