package linalg

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheInverseFromACholeskyFactor(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for _, n := range []int{1, leaf + 1, StripWidth, inverseStrip + 5} {
		root, a := random[float64](rng, n, 2*n, false), New[float64](n, n)
		Gemm(nil, 1, root, root.T(), 0, a)
		l, u, inverse, product := a.Clone(), a.Clone(), a.Clone(), a.Clone()
		if !Cholesky(nil, l) {
			t.Fatalf("n = %d: no factor", n)
		}
		InvertLower(nil, l, u)
		LowerSquare(nil, u, inverse)
		Gemm(nil, 1, a, inverse, 0, product)
		for i := range n {
			product.Row(i)[i]--
		}
		if miss := Norm(product.Data); math.IsNaN(miss) || miss > 1e-10 {
			t.Errorf("n = %d: a·a⁻¹ is %g from the identity", n, miss)
		}
	}
}
