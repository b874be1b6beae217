package statistic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A ReverseWeibull is the law exp(−((Endpoint − x)/Scale)^Shape) of maxima of a bounded variable.
type ReverseWeibull struct{ Endpoint, Scale, Shape float64 }

func (w ReverseWeibull) mirrored() distuv.Weibull { return distuv.Weibull{K: w.Shape, Lambda: w.Scale} }

// CDF is the chance of a value up to x.
func (w ReverseWeibull) CDF(x float64) float64 { return w.mirrored().Survival(w.Endpoint - x) }

// Density is the derivative of CDF.
func (w ReverseWeibull) Density(x float64) float64 { return w.mirrored().Prob(w.Endpoint - x) }

// An Outcome says whether a fit exists.
type Outcome string

// The outcomes.
const (
	Fitted              Outcome = "ok"
	TooFewValues        Outcome = "too_few_values"
	UnboundedLikelihood Outcome = "unbounded_likelihood"
	NoEndpoint          Outcome = "no_endpoint"
)

// The endpoint is searched for by the logarithm of its gap above the largest value.
const (
	// The grid runs from e⁻¹⁶ to e⁸ times the range of the values. Nearer, the endpoint is the largest value.
	// Farther, the law is Gumbel's, which has none.
	nearestLogGap, farthestLogGap = -16, 8
	// gridPoints puts them about a factor of 1.7 apart, over which the likelihood is smooth.
	gridPoints = 48
	// logGapTolerance is about where rounding hides the curvature of the likelihood at its peak.
	logGapTolerance = 1e-7
)

// FitReverseWeibull finds the highest local maximum of the likelihood. There is no global
// one: with a shape below 1 it grows without limit as the endpoint nears the largest value.
func FitReverseWeibull(x []float64) (ReverseWeibull, Outcome) {
	const parameters = 3
	distinct := slices.Compact(Arranged(x, Order(x)))
	if len(distinct) < parameters {
		return ReverseWeibull{}, TooFewValues
	}
	top := distinct[len(distinct)-1]
	logRange := math.Log(top - distinct[0])
	if math.IsInf(logRange, 0) {
		return ReverseWeibull{}, TooFewValues
	}

	p := profile{x: x, top: top, logs: make([]float64, len(x)), powers: make([]float64, len(x))}
	grid := floats.Span(make([]float64, gridPoints), logRange+nearestLogGap, logRange+farthestLogGap)
	heights := make([]float64, len(grid))
	for i, logGap := range grid {
		_, heights[i] = p.at(logGap)
	}
	peak, outcome := highestPeak(heights)
	if outcome != Fitted {
		return ReverseWeibull{}, outcome
	}
	spacing := grid[1] - grid[0]
	law, _ := p.at(p.climb(grid[peak], heights[peak], spacing/2))
	return law, Fitted
}

// highestPeak returns the highest local maximum within the grid, or else says at which end the likelihood rises.
func highestPeak(heights []float64) (peak int, outcome Outcome) {
	last := len(heights) - 1
	beatsPeak := func(i int) bool { return peak == 0 || heights[i] > heights[peak] }
	for i := 1; i < last; i++ {
		if heights[i] > max(heights[i-1], heights[i+1]) && beatsPeak(i) {
			peak = i
		}
	}
	switch {
	case heights[last] > heights[last-1] && beatsPeak(last):
		return 0, NoEndpoint
	case peak == 0:
		return 0, UnboundedLikelihood
	}
	return peak, Fitted
}

// A profile is the likelihood with the best scale and shape for each endpoint.
type profile struct {
	x   []float64
	top float64 // the largest of them
	// These are scratch: the logarithm of each distance from the endpoint, less the largest, and e^(shape·that).
	logs, powers []float64
}

// climb refines a peak by ever shorter steps to either side.
func (p profile) climb(logGap, height, step float64) float64 {
	for ; step > logGapTolerance; step /= 2 {
		for _, near := range []float64{logGap - step, logGap + step} {
			_, nearHeight := p.at(near)
			if nearHeight > height {
				logGap, height = near, nearHeight
			}
		}
	}
	return logGap
}

// at returns the best law whose endpoint lies e^logGap above the largest value.
func (p profile) at(logGap float64) (law ReverseWeibull, logLikelihood float64) {
	gap := math.Exp(logGap)
	n := float64(len(p.x))
	for i, x := range p.x {
		p.logs[i] = math.Log1p((p.top - x) / gap)
	}
	largest := floats.Max(p.logs)
	floats.AddConst(-largest, p.logs) // Then no power overflows.
	mean, deviation := stat.MeanStdDev(p.logs, nil)
	shape, sumOfPowers := p.bestShape(mean, deviation)
	logScale := math.Log(sumOfPowers/n) / shape
	law = ReverseWeibull{Endpoint: p.top + gap, Scale: math.Exp(logScale + largest + logGap), Shape: shape}
	return law, n * (math.Log(shape/law.Scale) + (shape-1)*(mean-logScale) - 1)
}

// bestShape solves 1/shape = (mean of the logarithms, weighted by the powers) − (their mean), by Newton's method.
func (p profile) bestShape(mean, deviation float64) (shape, sumOfPowers float64) {
	const (
		gumbelDeviation = 1.28 // π/√6: the logarithms have this deviation, over the shape
		mostSteps       = 100  // a guard only, since the equation is monotone
		tolerance       = 1e-9
	)
	shape = gumbelDeviation / deviation
	for range mostSteps {
		linalg.Exponential(p.powers, p.logs, shape)
		sumOfPowers = floats.Sum(p.powers)
		linalg.Mul(p.powers, p.powers, p.logs)
		firstMoment := floats.Sum(p.powers) / sumOfPowers
		secondMoment := linalg.Dot(p.powers, p.logs) / sumOfPowers
		excess := firstMoment - mean - 1/shape
		slope := secondMoment - firstMoment*firstMoment + 1/(shape*shape)
		step := excess / slope
		if math.Abs(step) < tolerance*shape {
			break
		}
		shape = max(shape-step, shape/4) // An overshoot must leave it positive.
	}
	return shape, sumOfPowers
}
