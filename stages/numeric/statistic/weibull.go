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

// FitReverseWeibull finds the highest local maximum of the likelihood. There is no global
// one: with a shape below 1 it grows without limit as the endpoint nears the largest value.
func FitReverseWeibull(x []float64) (ReverseWeibull, Outcome) {
	distinct := slices.Compact(Arranged(x, Order(x)))
	if len(distinct) < 3 || math.IsInf(distinct[len(distinct)-1]-distinct[0], 0) {
		return ReverseWeibull{}, TooFewValues
	}
	p := profile{x: x, top: distinct[len(distinct)-1], logs: make([]float64, len(x)), powers: make([]float64, len(x))}
	// The endpoint is searched for by the logarithm of its distance from the largest value.
	span := math.Log(p.top - distinct[0])
	grid := floats.Span(make([]float64, 48), span-16, span+8)
	heights, best := make([]float64, len(grid)), 0
	for i, gap := range grid {
		_, heights[i] = p.at(gap)
		if i >= 2 && heights[i-1] > max(heights[i-2], heights[i]) && (best == 0 || heights[i-1] > heights[best]) {
			best = i - 1
		}
	}
	if last := len(grid) - 1; heights[last] > heights[last-1] && (best == 0 || heights[last] > heights[best]) {
		return ReverseWeibull{}, NoEndpoint
	} else if best == 0 {
		return ReverseWeibull{}, UnboundedLikelihood
	}
	gap := grid[best]
	for step := (grid[1] - grid[0]) / 2; step > 1e-7; step /= 2 {
		for _, near := range []float64{gap - step, gap + step} {
			if _, height := p.at(near); height > heights[best] {
				gap, heights[best] = near, height
			}
		}
	}
	law, _ := p.at(gap)
	return law, Fitted
}

// A profile is the likelihood with the best scale and shape for each endpoint.
type profile struct {
	x, logs, powers []float64
	top             float64
}

func (p profile) at(logGap float64) (law ReverseWeibull, logLikelihood float64) {
	gap, n := math.Exp(logGap), float64(len(p.x))
	for i, x := range p.x {
		p.logs[i] = math.Log1p((p.top - x) / gap)
	}
	largest := floats.Max(p.logs)
	floats.AddConst(-largest, p.logs) // so that no power overflows
	mean, deviation := stat.MeanStdDev(p.logs, nil)
	shape, total := 1.28/deviation, 0.0 // π/√6, from the moments
	for range 100 {                     // Newton's method on 1/shape = weighted mean − mean of the logarithms
		linalg.Exponential(p.powers, p.logs, shape)
		total = floats.Sum(p.powers)
		linalg.Mul(p.powers, p.powers, p.logs)
		first, second := floats.Sum(p.powers)/total, linalg.Dot(p.powers, p.logs)/total
		step := (first - mean - 1/shape) / (second - first*first + 1/(shape*shape))
		if math.Abs(step) < 1e-9*shape {
			break
		}
		shape = max(shape-step, shape/4)
	}
	logScale := math.Log(total/n) / shape
	law = ReverseWeibull{p.top + gap, math.Exp(logScale + largest + logGap), shape}
	return law, n * (math.Log(shape/law.Scale) + (shape-1)*(mean-logScale) - 1)
}
