package ode

// A pair is an explicit Runge–Kutta method of order five, with an estimate of its error and dense output.
// Its last stage is the solution, whose slope is the next step's first.
type pair struct {
	// reach is the largest step, times the fastest rate of decay, that still damps that decay.
	reach         float64
	stages        [][]float64
	errors, dense []float64
}

// pairs gets longer in reach and in stages.
// Reach grows as their square, so a stiff problem is cheapest far down the list.
var pairs = append([]pair{dormandPrince}, stabilized...)

var dormandPrince = pair{
	reach: 2.2, // it is stable up to 3.3, but strays far from the slow path there
	stages: [][]float64{
		{1. / 5},
		{3. / 40, 9. / 40},
		{44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	},
	errors: []float64{71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40},
	dense: []float64{
		-12715105075. / 11282082432, 0, 87487479700. / 32700410799, -10690763975. / 1880347072,
		701980252875. / 199316789632, -1453857185. / 822651844, 69997945. / 29380423,
	},
}

// cheapest returns the pair that needs the fewest stages for each unit of time, and its step of at most size.
func cheapest(size, rate float64) (best *pair, h float64) {
	for i := range pairs {
		p := &pairs[i]
		own := min(size, p.reach/rate)
		if i == 0 || own/float64(len(p.stages)) > h/float64(len(best.stages)) {
			best, h = p, own
		}
	}
	return best, h
}

// offsets gives the weights that sum the stages' states as errors sums their slopes.
func (p *pair) offsets() []float64 {
	weights := make([]float64, len(p.stages))
	for stage, row := range p.stages {
		for i, a := range row {
			weights[i] += p.errors[stage+1] * a
		}
	}
	return weights
}
