package capacity

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// written returns a layer's matrix entry by entry, from the definition of a convolution.
func written(l nn.Linear, weights []float64) *mat.Dense {
	if l.Size == 0 {
		return mat.NewDense(l.Outputs, l.Inputs, weights[:l.Outputs*l.Inputs])
	}
	height, width := (l.Height+2*l.Padding-l.Size)/l.Stride+1, (l.Width+2*l.Padding-l.Size)/l.Stride+1
	w := mat.NewDense(l.Outputs*height*width, l.Inputs*l.Height*l.Width, nil)
	for row := range l.Outputs * height * width {
		for at := range l.Inputs * l.Size * l.Size {
			out, in := row/(height*width), at/(l.Size*l.Size)
			y, x := row/width%height*l.Stride+at/l.Size%l.Size-l.Padding, row%width*l.Stride+at%l.Size-l.Padding
			if y >= 0 && y < l.Height && x >= 0 && x < l.Width {
				w.Set(row, (in*l.Height+y)*l.Width+x, weights[out*l.Inputs*l.Size*l.Size+at])
			}
		}
	}
	return w
}

func TestNormsAgreeWithTheWrittenMatrix(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	layers := []nn.Linear{
		{Outputs: 1, Inputs: 1}, {Outputs: 1, Inputs: 9}, {Outputs: 9, Inputs: 1},
		{Outputs: 60, Inputs: 90}, {Outputs: 70, Inputs: 70},
	}
	for range 30 {
		layers = append(layers, nn.Linear{
			Outputs: 1 + rng.IntN(3), Inputs: 1 + rng.IntN(3), Height: 4 + rng.IntN(4), Width: 4 + rng.IntN(4),
			Size: 1 + rng.IntN(4), Stride: 1 + rng.IntN(3), Padding: rng.IntN(4),
		})
	}
	for _, l := range layers {
		weights := make([]float64, 6000)
		for i := range weights {
			weights[i] = rng.NormFloat64()
		}
		w, o := written(l, weights), operatorOf(l, weights)
		var svd mat.SVD
		svd.Factorize(w, mat.SVDNone)
		want := []float64{svd.Values(nil)[0], 0, 0}
		rows, cols := o.shape()
		for i := range rows {
			want[1] += mat.Norm(w.RowView(i), 2)
		}
		for j := range cols {
			want[2] += mat.Norm(w.ColView(j), 2)
		}
		got := []float64{spectralNorm(o), sumOfLengths(o, false), sumOfLengths(o, true)}
		if !floats.EqualApprox(got, want, 1e-9) || math.IsNaN(got[0]) {
			t.Errorf("%+v: got %v, want %v", l, got, want)
		}
	}
}
