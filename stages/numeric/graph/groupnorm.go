package graph

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// GroupNorm is torch.nn.GroupNorm. It cuts the channels into groups, and normalizes each row over each group.
func (g *Graph) GroupNorm(name string, x Value, groups int) Value {
	if x.Channels%groups != 0 {
		nearest := x.Shape
		nearest.Channels += groups - x.Channels%groups
		return g.Refuse(x, "it needs channels that %d groups divide, such as %v, but gets %v", groups, nearest, x.Shape)
	}
	return g.groupNorm(name, x, x.Shape, groups, affineArrays([]int{x.Channels}, nil))
}

// LayerNorm is torch.nn.LayerNorm over the whole of each row. It is one group, in which every number is a channel.
func (g *Graph) LayerNorm(name string, x Value) Value {
	weights := affineArrays([]int{x.Channels}, nil)
	if !x.Flat {
		channelsLast := []int{1, 2, 0}
		weights = affineArrays([]int{x.Channels, x.Height, x.Width}, channelsLast)
	}
	return g.groupNorm(name, x, Flat(x.Size()), 1, weights)
}

func (g *Graph) groupNorm(name string, x Value, seenAs Shape, groups int, weights []Array) Value {
	return g.Add(name, x, Op{
		Float32: groupNorm[float32]{seenAs, groups},
		Float64: groupNorm[float64]{seenAs, groups},
		Out:     x.Shape,
		Weights: weights,
		Memo:    x.Size() + groups,
	})
}

// groupNorm is y = γ·norm + β, for norm = (x − mean)·rstd. The weights are γ and then β, for each channel.
// The memo holds norm, and then each group's rstd.
type groupNorm[T linalg.Float] struct {
	Shape
	groups int
}

// gammaAndBeta returns the two halves of the weights, or of their tangents, as lines.
func (l groupNorm[T]) gammaAndBeta(scratch *linalg.Scratch[T], weights []T) (gamma, beta []T) {
	return repeatPixel(scratch, l.Shape, weights), repeatPixel(scratch, l.Shape, weights[l.Channels:])
}

// means returns each group's mean, from each channel's sum. It writes them over the first of the sums.
func (l groupNorm[T]) means(sums []float64) []float64 {
	width := l.Channels / l.groups
	for group := range l.groups {
		sums[group] = floats.Sum(sums[group*width:][:width]) / float64(width*l.pixels())
	}
	return sums[:l.groups]
}

// perGroup returns a line that holds each group's value in all its channels.
func (l groupNorm[T]) perGroup(scratch *linalg.Scratch[T], value func(group int) float64) []T {
	width := l.Channels / l.groups
	line := scratch.Vector(l.line())
	for group := range l.groups {
		fill(line[group*width:][:width], T(value(group)))
	}
	repeat(line, l.Channels)
	return line
}

// ones returns a line of them.
func (l groupNorm[T]) ones(scratch *linalg.Scratch[T]) []T {
	line := scratch.Vector(l.line())
	fill(line, 1)
	return line
}

// A normRow is one row's memo, with memory to work in.
type normRow[T linalg.Float] struct {
	groupNorm[T]
	norm, rstd []T
	scratch    linalg.Scratch[T]
}

// moveTo takes the next row's memo, and releases what the last row used.
func (r *normRow[T]) moveTo(memo []T) {
	r.scratch.Release()
	r.norm, r.rstd = memo[:r.Size()], memo[r.Size():]
}

// rstdLine returns a line that holds each group's rstd.
func (r *normRow[T]) rstdLine() []T {
	return r.perGroup(&r.scratch, func(group int) float64 { return float64(r.rstd[group]) })
}

// timesMinusRstd returns a line that holds each group's value times −rstd.
func (r *normRow[T]) timesMinusRstd(values []float64) []T {
	return r.perGroup(&r.scratch, func(group int) float64 { return -float64(r.rstd[group]) * values[group] })
}

// Forward takes the mean off before it sums the squares, or a large mean would round the variance away.
func (l groupNorm[T]) Forward(c *Call[T]) {
	gamma, beta := l.gammaAndBeta(c.Scratch, c.Weights)
	ones, zeros := l.ones(c.Scratch), c.Scratch.Zeros(l.line())
	sums := make([]float64, 2*l.Channels)
	row := normRow[T]{groupNorm: l}
	defer row.scratch.Release()
	for i := range c.Memo.Rows {
		row.moveTo(c.Memo.Row(i))
		x, centred := c.X.Row(i), row.norm
		clear(sums)
		addPixels(&row.scratch, l.Shape, sums[:l.Channels], x)
		means := l.means(sums)
		minusMeans := l.perGroup(&row.scratch, func(group int) float64 { return -means[group] })
		affine(centred, x, ones, minusMeans)

		addProducts(&row.scratch, l.Shape, sums, centred, centred)
		for group, variance := range l.means(sums[l.Channels:]) {
			row.rstd[group] = T(1 / math.Sqrt(variance+normEpsilon))
		}
		affine(row.norm, centred, row.rstdLine(), zeros)
		affine(c.Y.Row(i), row.norm, gamma, beta)
	}
}

// Backward writes dx = rstd·(g − mean(g) − norm·mean(g·norm)) for g = γ·dy, with the means over a group.
func (l groupNorm[T]) Backward(c *Call[T]) {
	dweights := c.DWeights()
	dgamma, dbeta := dweights[:l.Channels], dweights[l.Channels:]
	gamma := repeatPixel(c.Scratch, l.Shape, c.Weights)
	sums := make([]float64, 2*l.Channels)
	plainSums, normSums := sums[:l.Channels], sums[l.Channels:] // of dy and of dy·norm, and then likewise of g
	row := normRow[T]{groupNorm: l}
	defer row.scratch.Release()
	for i := range c.Memo.Rows {
		row.moveTo(c.Memo.Row(i))
		dy := c.DY.Row(i)
		clear(sums)
		addProducts(&row.scratch, l.Shape, sums, dy, row.norm)
		for channel := range l.Channels {
			dgamma[channel] += T(normSums[channel])
			dbeta[channel] += T(plainSums[channel])
			plainSums[channel] *= float64(gamma[channel])
			normSums[channel] *= float64(gamma[channel])
		}
		if !c.WantsDX() {
			continue
		}
		scale := row.rstdLine()
		linalg.Mul(scale, scale, gamma)
		slope := row.timesMinusRstd(l.means(normSums))
		intercept := row.timesMinusRstd(l.means(plainSums))
		affine2(c.DX.Row(i), dy, scale, row.norm, slope, intercept)
	}
}

// Tangent writes ty = γ·P(tx) + tγ·norm + tβ, where P is project.
func (l groupNorm[T]) Tangent(c *Call[T]) {
	gamma := repeatPixel(c.Scratch, l.Shape, c.Weights)
	tgamma, tbeta := l.gammaAndBeta(c.Scratch, c.TWeights)
	row := normRow[T]{groupNorm: l}
	defer row.scratch.Release()
	for i := range c.Memo.Rows {
		row.moveTo(c.Memo.Row(i))
		tnorm, _ := row.project(c.TX.Row(i))
		affine2(c.TY.Row(i), tnorm, gamma, row.norm, tgamma, tbeta)
	}
}

// Curve differentiates dx = P(g) for g = γ·dy, in which γ, rstd and norm all move. That gives
// P(tγ·dy) − rstd·(dx·mean(tx·norm) + tnorm·mean(g·norm) + norm·mean(g·tnorm)).
func (l groupNorm[T]) Curve(c *Call[T]) {
	dgamma := c.DWeights()[:l.Channels]
	ones, zeros := l.ones(c.Scratch), c.Scratch.Zeros(l.line())
	row := normRow[T]{groupNorm: l}
	defer row.scratch.Release()
	for i := range c.Memo.Rows {
		row.moveTo(c.Memo.Row(i))
		dy, result := c.DY.Row(i), c.DX.Row(i)
		g := row.scaled(dy, c.Weights)
		tnorm, meanTXNorm := row.project(c.TX.Row(i))
		dx, meanGNorm := row.project(g)
		_, meanGTNorm := row.moments(g, tnorm)
		fromGamma, _ := row.project(row.scaled(dy, c.TWeights))
		affine2(result, dx, row.timesMinusRstd(meanTXNorm), tnorm, row.timesMinusRstd(meanGNorm), zeros)
		affine2(result, result, ones, row.norm, row.timesMinusRstd(meanGTNorm), zeros)
		linalg.Add(result, result, fromGamma)

		sums := row.scratch.Zeros(2 * l.Channels)
		addProducts(&row.scratch, l.Shape, sums, dy, tnorm)
		linalg.Add(dgamma, dgamma, sums[l.Channels:])
	}
}

// project returns P(u) = rstd·(u − mean(u) − norm·mean(u·norm)), and the last of those means.
// P is the derivative of norm in x, and is its own transpose.
func (r *normRow[T]) project(u []T) (projected []T, meanUNorm []float64) {
	meanU, meanUNorm := r.moments(u, r.norm)
	projected = r.scratch.Vector(len(u))
	affine2(projected, u, r.rstdLine(), r.norm, r.timesMinusRstd(meanUNorm), r.timesMinusRstd(meanU))
	return projected, meanUNorm
}

// moments returns each group's mean of a, and of a·b.
func (r *normRow[T]) moments(a, b []T) (meanA, meanAB []float64) {
	sums := make([]float64, 2*r.Channels)
	addProducts(&r.scratch, r.Shape, sums, a, b)
	return r.means(sums), r.means(sums[r.Channels:])
}

// scaled returns u with each channel multiplied by its entry of gamma.
func (r *normRow[T]) scaled(u, gamma []T) []T {
	scaled := r.scratch.Vector(len(u))
	scaleBy(scaled, u, repeatPixel(&r.scratch, r.Shape, gamma))
	return scaled
}
