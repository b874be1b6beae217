package pacbayes

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A Search looks for the posterior with the lowest bound. It may use the rows as it likes:
// the KL pays for where the posterior ends up, and the bound holds for every prior in the grid at once.
type Search struct {
	Network []Layer
	Rows    data.Examples
	Epochs  int // zero is the default
	Delta   float64
	Seed    int
}

// The recipe. It was tuned on MNIST, as were the constants of descent.go, surrogate.go, features.go and groups.go.
const (
	batchRows = 250
	// The default is so many epochs, or more if they make fewer steps than leastSteps.
	leastEpochs, leastSteps = 20, 3000
	// A trial takes this fraction of the steps, up to mostTrialSteps.
	trialDivisor, mostTrialSteps = 12, 240
	// handicap multiplies the bound after a trial that keeps a layer near its initial weights, which converges sooner.
	handicap = 1.1
	// A trial's error is sampled on so many rows, in so many draws.
	trialRows, trialDraws = 2048, 8192
	// surveyRows decide the features.
	surveyRows = 4096
)

func (s Search) batches() int { return (s.Rows.Len() + batchRows - 1) / batchRows }

func (s Search) steps() int {
	if s.Epochs > 0 {
		return s.Epochs * s.batches()
	}
	epochsForSteps := (leastSteps + s.batches() - 1) / s.batches()
	return max(leastEpochs, epochsForSteps) * s.batches()
}

// Bytes estimates the most memory that a search on so many rows and its certificate take.
func Bytes(network nn.Chain, rows, threads int) int64 {
	const perWeight = 160 // bytes, for the posteriors, Adam's moments, and the file
	// The features of the best trial so far are kept beside those of the next.
	features := (rows + min(rows, surveyRows)) * (network.Layers[0].Inputs + mostGroups)
	bytes := linalg.Bytes[float32](2 * features)
	rowsAtOnce := 2*batchRows + threads*blockRows
	for _, l := range network.Layers {
		bytes += perWeight * int64(l.Inputs+1) * int64(l.Outputs)
		bytes += linalg.Bytes[float64]((l.Inputs + 4*l.Outputs) * rowsAtOnce) // as a drawnLayer holds them
	}
	return bytes
}

// Run tries each start briefly, and then trains the best in full. If nothing stays finite, it returns a prior.
func (s Search) Run(par linalg.Parallel, progress func(share float64)) Posterior {
	rng := data.Random("pac_bayes", s.Seed, 0)
	// A file may be sorted. After one shuffle, each batch can be a run of rows, which is read where it lies.
	s.Rows = s.Rows.Pick(rng.Perm(s.Rows.Len()))
	survey := s.Rows.Slice(0, surveyRows)
	noise := s.noisePool(rng)

	chosen, best := s.tryStarts(par, rng, survey, noise)
	if chosen == nil {
		return prior(s.Network)
	}
	trained := chosen.run(par, rng, s.steps(), progress)
	if !isFinite(trained.KL()) {
		return best
	}
	return trained
}

// tryStarts returns the descent whose trial has the lowest bound, and that trial. They are nil if none stays finite.
func (s Search) tryStarts(par linalg.Parallel, rng *rand.Rand, survey data.Examples, noise []float32,
) (chosen *descent, best Posterior) {
	lowest := math.Inf(1)
	trialSteps := min(mostTrialSteps, max(1, s.steps()/trialDivisor))
	for _, shrink := range shrinkings(s.Network[0], survey, s.Rows.Len()) {
		inputs := newFeatures(par, rng, shrink, survey, s.Rows)
		for i, points := range startingPoints(len(s.Network)) {
			d := &descent{Search: s, inputs: inputs, points: points, noise: noise}
			trial := d.run(par, rng, trialSteps, func(float64) {})
			bound := s.estimate(par, trial, survey)
			if i > 0 {
				bound *= handicap
			}
			if bound < lowest {
				chosen, best = d, trial
				lowest = bound
			}
		}
	}
	return chosen, best
}

// startingPoints returns the priors to start from, since descent does not cross between them. With the first, every
// layer learns, and few units stay in use. With few rows it is cheaper to leave the first or last layer much as it is.
func startingPoints(depth int) [][]float64 {
	// These are points of the grid: about a fifth of He's deviation, 7 times it and 20 times it.
	const narrow, wide, widest = -6, 8, 12
	// The layers' scales multiply, and must stay within float32.
	every := slices.Repeat([]float64{min(wide, 3*wide/float64(depth))}, depth)
	if depth == 1 {
		return [][]float64{every}
	}
	keepEarly := slices.Repeat([]float64{narrow}, depth)
	keepEarly[depth-1] = widest
	keepLast := slices.Clone(every)
	keepLast[depth-1] = narrow
	return [][]float64{every, keepEarly, keepLast}
}

// estimate is roughly a posterior's bound, or infinite if it overflowed. Its draws are not the certificate's.
func (s Search) estimate(par linalg.Parallel, p Posterior, survey data.Examples) float64 {
	kl := p.KL()
	if !isFinite(kl) {
		return math.Inf(1)
	}
	sampled := p.Sample(par, survey.Slice(0, trialRows), Draws{trialDraws, "pac_bayes trial", s.Seed})
	return maurer(sampled.Error, kl, len(p), s.Rows.Len(), s.Delta)
}

// noisePool returns normal numbers of which each step takes a random run. That is good enough for a gradient.
func (s Search) noisePool(rng *rand.Rand) []float32 {
	const spare = 1 << 14 // so that a small network's runs differ too
	widest := 0
	for _, l := range s.Network {
		widest = max(widest, l.Start.Cols)
	}
	pool := make([]float64, 2*min(batchRows, s.Rows.Len())*widest+spare)
	newNormals(rng).fill(pool)
	return linalg.Convert[float32](pool)
}

// prior is the posterior that has not moved, at point 0 of the grid.
func prior(network []Layer) (p Posterior) {
	for _, l := range network {
		g := Gaussian{Layer: l, Mean: l.Start}
		g.Deviation = g.PriorDeviations()
		p = append(p, g)
	}
	return p
}
