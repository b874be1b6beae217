package certificate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

func TestClopperPearson(t *testing.T) {
	for _, c := range []struct {
		k, m        int
		delta, want float64
	}{
		{100, 10_000, 0.05, 0.0117972340},
		{0, 50, 0.01, 1 - math.Pow(0.01, 1./50)},
		{0, 50, 1e-30, 1 - math.Pow(1e-30, 1./50)},
		{6, 7, 0.9, math.Pow(0.1, 1./7)},
		{7, 7, 0.05, 1},
	} {
		if got := ClopperPearson(c.k, c.m, c.delta); math.Abs(got-c.want) > 1e-10 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// Independent rows on a small grid are often equal, and that is no leak.
func TestCoarseRowsAreNoLeak(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, values := range []int{2, 30, 300, 3000, 1 << 20} {
		for range 40 {
			all := data.Examples{Inputs: &data.Inputs{Width: 1}, Rows: data.Range(0, 400), Targets: make([]float64, 400)}
			for range 400 {
				all.Inputs.Numbers = append(all.Inputs.Numbers, float64(rng.IntN(values)))
			}
			if seen := Leaked(all.Slice(0, 100), all.Slice(100, 400)); seen > 0 {
				t.Fatalf("%d values: %d independent rows count as leaked", values, seen)
			}
			if Leaked(all, all) == 0 || values > 3000 && Leaked(all.Slice(0, 300), all.Slice(280, 400)) < 20 {
				t.Fatalf("%d values: a leak went unseen", values)
			}
		}
	}
}
