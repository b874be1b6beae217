package testfunc

import (
	"math"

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
	rng := data.Random("lipschitz", 0, 0)
	at := func(k, count int) float64 { return low + (high-low)*float64(k)/float64(count-1) }
	onDiagonal := func(k, _ int) float64 { return at(k, candidates) }
	onGrid := func(k, coordinate int) float64 {
		if coordinate == 0 {
			return at(k%gridSide, gridSide)
		}
		return at(k/gridSide, gridSide)
	}
	atRandom := func(int, int) float64 { return low + (high-low)*rng.Float64() }

	best := 0.0
	for _, candidate := range []func(k, coordinate int) float64{onDiagonal, onGrid, atRandom} {
		start := highest(slope, dim, candidate)
		best = max(best, climb(slope, start, low, high, climbMoves/dim))
	}
	return best
}

const (
	// Each climb starts from the best of so many points.
	gridSide   = 64
	candidates = gridSide * gridSide
	// climbMoves bounds a climb's time, in tries of one coordinate.
	climbMoves = 20_000
)

// highest returns the best of the candidates, which are given a coordinate at a time.
func highest(height func([]float64) float64, dim int, candidate func(k, coordinate int) float64) []float64 {
	x, top := make([]float64, dim), make([]float64, dim)
	best := 0.0
	for k := range candidates {
		for m := range x {
			x[m] = candidate(k, m)
		}
		if h := height(x); h >= best {
			best = h
			copy(top, x)
		}
	}
	return top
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
	const points, sweeps = 1024, 100
	top, best := low, 0.0
	for k := range points {
		at := low + (high-low)*float64(k)/(points-1)
		if h := height([]float64{at, at, at}); h >= best {
			top, best = at, h
		}
	}
	return climb(height, []float64{top, top, top}, low, high, sweeps)
}

// climb moves one coordinate at a time, by ever smaller steps.
func climb(height func([]float64) float64, x []float64, low, high float64, maxSweeps int) float64 {
	best := height(x)
	step := (high - low) / 16
	shortest := 1e-7 * (high - low) // At a peak, rounding hides the gain from a shorter step.
	for sweeps := 0; step > shortest && sweeps < maxSweeps; sweeps++ {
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
