package testfunc

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Lipschitz searches the cube [low, high]^dim for the largest gradient norm. It climbs from
// the best points of the diagonal, of a grid on the first two coordinates, and of a random sample.
func (f Formula) Lipschitz(dim int, low, high float64) float64 {
	if f.Separable && dim > 1 {
		return math.Sqrt(float64(dim)) * f.Lipschitz(1, low, high)
	}
	g := make([]float64, dim)
	slope := func(x []float64) float64 {
		f.Evaluate(x, g)
		return floats.Norm(g, 2)
	}
	rng, best := data.Random("lipschitz", 0, 0), 0.0
	at := func(k, of int) float64 { return low + (high-low)*float64(k)/float64(of) }
	for _, start := range []func(k, coordinate int) float64{
		func(k, _ int) float64 { return at(k, 4095) },
		func(k, m int) float64 { return at(k>>(6*min(m, 1))%64, 63) },
		func(int, int) float64 { return low + (high-low)*rng.Float64() },
	} {
		x, top, height := make([]float64, dim), make([]float64, dim), 0.0
		for k := range 4096 {
			for m := range x {
				x[m] = start(k, m)
			}
			if s := slope(x); s >= height {
				height, top = s, append(top[:0], x...)
			}
		}
		best = max(best, climb(slope, slices.Clone(top), low, high))
	}
	return best
}

// climb moves one coordinate at a time, by ever smaller steps.
func climb(height func([]float64) float64, x []float64, low, high float64) float64 {
	best := height(x)
	for step, sweeps := (high-low)/16, 0; step > 1e-7*(high-low) && sweeps < 20_000/len(x); sweeps++ {
		before := best
		for m := range x {
			for _, move := range []float64{step, -step} {
				old := x[m]
				x[m] = max(low, min(high, old+move))
				if h := height(x); h > best {
					best = h
				} else {
					x[m] = old
				}
			}
		}
		if best == before {
			step /= 2
		}
	}
	return best
}
