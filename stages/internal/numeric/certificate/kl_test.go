package certificate

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestKLInverse(t *testing.T) {
	for _, c := range []struct{ q, c, want float64 }{
		{0.1, 0.05, 0.220078601107},
		{0, 0.01, 0.009950166251},
		{1, 0.01, 1},
		{0.3, 1e6, 1},
		{0.3, math.Inf(1), 1},
		{0.3, math.NaN(), 1},
		{math.NaN(), 0.1, 1},
	} {
		if got := KLInverse(c.q, c.c); !(math.Abs(got-c.want) < 1e-12) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestKLInverseRoundsUp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		q := rng.Float64()
		p := q + (1-q)*(0.01+0.98*rng.Float64())
		c := q*math.Log(q/p) + (1-q)*math.Log((1-q)/(1-p))
		if got := KLInverse(q, c); got < p || got > p+1e-9 {
			t.Fatalf("kl⁺(%v, %v) is %v, want %v", q, c, got, p)
		}
	}
}
