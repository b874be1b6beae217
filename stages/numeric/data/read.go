package data

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Read writes the features of example i, times scale, to x.
func Read[T linalg.Float](e Examples, i int, scale float64, x []T) {
	in, start := e.Inputs, e.Rows[i]*e.Inputs.Width
	if in.Pixels == nil {
		for j, v := range in.Numbers[start:][:in.Width] {
			x[j] = T(v * scale)
		}
		return
	}
	area := in.Side * in.Side
	for plane, mean := range in.Mean {
		pixels, out := in.Pixels[start+plane*area:][:area], x[plane*area:][:area]
		if e.moves != nil {
			pixels = e.moves[i].apply(pixels, in.Side)
		}
		centre, factor := T(mean), T(scale/in.Deviation[plane])
		for j, pixel := range pixels {
			out[j] = (T(pixel) - centre) * factor
		}
	}
}

// Matrix returns the examples' features, times scale, one row each.
func Matrix[T linalg.Float](par linalg.Parallel, e Examples, scale float64) linalg.Matrix[T] {
	x := linalg.New[T](e.Len(), e.Inputs.Width)
	par.Chunks(e.Len(), 256, func(from, to int) {
		for i := from; i < to; i++ {
			Read(e, i, scale, x.Row(i))
		}
	})
	return x
}
