package capacity

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

func TestSpectralNormAgreesWithSVD(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 1}, {1, 9}, {9, 1}, {5, 5}, {100, 300}, {200, 40}} {
		w := linalg.New[float64](shape[0], shape[1])
		if spectralNorm(w) != 0 {
			t.Errorf("%v: a matrix of zeros has a norm", shape)
		}
		for i := range w.Data {
			w.Data[i] = rng.NormFloat64()
		}
		var svd mat.SVD
		svd.Factorize(mat.NewDense(w.Rows, w.Cols, w.Data), mat.SVDNone)
		if got, want := spectralNorm(w), svd.Values(nil)[0]; math.Abs(got-want) > 1e-10*want {
			t.Errorf("%v: got %.14g, want %.14g", shape, got, want)
		}
	}
}
