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
	if dim > manyInputs {
		return climbDiagonal(slope, dim, low, high)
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
		best = max(best, climb(slope, slices.Clone(top), low, high, 20_000/dim))
	}
	return best
}

// manyInputs is where the full search, which evaluates the function some 130,000 times, would take seconds.
const manyInputs = 500

// climbDiagonal searches only the points whose coordinates are all equal, but for the first and the last. It starts
// from the best point of the diagonal. The functions of many inputs treat the others alike, and are steepest there.
func climbDiagonal(slope func([]float64) float64, dim int, low, high float64) float64 {
	x := make([]float64, dim)
	height := func(firstMiddleLast []float64) float64 {
		for m := range x {
			x[m] = firstMiddleLast[min(m, 1)]
		}
		x[dim-1] = firstMiddleLast[2]
		return slope(x)
	}
	const points = 1024
	top, best := low, 0.0
	for k := range points {
		at := low + (high-low)*float64(k)/(points-1)
		if h := height([]float64{at, at, at}); h >= best {
			top, best = at, h
		}
	}
	return climb(height, []float64{top, top, top}, low, high, 100)
}

// climb moves one coordinate at a time, by ever smaller steps.
func climb(height func([]float64) float64, x []float64, low, high float64, maxSweeps int) float64 {
	best := height(x)
	for step, sweeps := (high-low)/16, 0; step > 1e-7*(high-low) && sweeps < maxSweeps; sweeps++ {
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
