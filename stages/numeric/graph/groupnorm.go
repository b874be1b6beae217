package graph

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// GroupNorm is torch.nn.GroupNorm. It normalizes each row over each of so many groups of channels.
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
		weights = affineArrays([]int{x.Channels, x.Height, x.Width}, []int{1, 2, 0})
	}
	return g.groupNorm(name, x, Flat(x.Size()), 1, weights)
}

func (g *Graph) groupNorm(name string, x Value, seenAs Shape, groups int, weights []Array) Value {
	return g.Add(name, x, Op{
		Float32: groupNorm[float32]{seenAs, groups}, Float64: groupNorm[float64]{seenAs, groups},
		Out: x.Shape, Weights: weights, Memo: x.Size() + groups,
	})
}

// groupNorm is y = γ·normal + β, for normal = (x − mean)·rstd. The memo holds normal, and then each group's rstd.
type groupNorm[T linalg.Float] struct {
	Shape
	groups int
}

// means returns each group's mean, from each channel's sum.
func (l groupNorm[T]) means(sums []float64) []float64 {
	width, means := l.Channels/l.groups, make([]float64, l.groups)
	for group := range means {
		means[group] = floats.Sum(sums[group*width:][:width]) / float64(width*l.pixels())
	}
	return means
}

// perGroup returns a line that holds each group's value in all its channels.
func (l groupNorm[T]) perGroup(scratch *linalg.Scratch[T], value func(group int) float64) []T {
	line, width := scratch.Vector(l.line()), l.Channels/l.groups
	for group := range l.groups {
		line[group*width] = T(value(group))
		repeat(line[group*width:][:width], 1)
	}
	repeat(line, l.Channels)
	return line
}

func (l groupNorm[T]) lineOf(scratch *linalg.Scratch[T], channels []T) []T {
	line := scratch.Vector(l.line())
	copy(line, channels[:l.Channels])
	repeat(line, l.Channels)
	return line
}

func (l groupNorm[T]) Forward(c *Call[T]) {
	gamma, beta := l.lineOf(c.Scratch, c.Weights), l.lineOf(c.Scratch, c.Weights[l.Channels:])
	ones, zeros := l.perGroup(c.Scratch, func(int) float64 { return 1 }), c.Scratch.Zeros(l.line())
	sums := make([]float64, 2*l.Channels)
	var scratch linalg.Scratch[T]
	for i := range c.X.Rows {
		x, normal, rstd := c.X.Row(i), c.Memo.Row(i)[:l.Size()], c.Memo.Row(i)[l.Size():]
		clear(sums)
		addPixels(&scratch, l.Shape, sums[:l.Channels], x)
		means := l.means(sums)
		affine(normal, x, ones, l.perGroup(&scratch, func(group int) float64 { return -means[group] }))
		addProducts(&scratch, l.Shape, sums, normal, normal)
		for group, variance := range l.means(sums[l.Channels:]) {
			rstd[group] = T(1 / math.Sqrt(variance+normEpsilon))
		}
		affine(normal, normal, l.perGroup(&scratch, func(group int) float64 { return float64(rstd[group]) }), zeros)
		affine(c.Y.Row(i), normal, gamma, beta)
		scratch.Release()
	}
}

// Backward writes dx = rstd·(γ·dy − mean(γ·dy) − normal·mean(γ·dy·normal)), with the means over a group.
func (l groupNorm[T]) Backward(c *Call[T]) {
	dweights, gamma := c.DWeights(), l.lineOf(c.Scratch, c.Weights)
	sums := make([]float64, 2*l.Channels)
	var scratch linalg.Scratch[T]
	for i := range c.DY.Rows {
		dy, normal, rstd := c.DY.Row(i), c.Memo.Row(i)[:l.Size()], c.Memo.Row(i)[l.Size():]
		clear(sums)
		addProducts(&scratch, l.Shape, sums, dy, normal)
		for channel := range l.Channels {
			dweights[channel] += T(sums[l.Channels+channel])
			dweights[l.Channels+channel] += T(sums[channel])
			sums[channel] *= float64(gamma[channel])
			sums[l.Channels+channel] *= float64(gamma[channel])
		}
		if c.WantsDX() {
			plain, along := l.means(sums), l.means(sums[l.Channels:])
			scale := l.perGroup(&scratch, func(group int) float64 { return float64(rstd[group]) })
			linalg.Mul(scale, scale, gamma)
			tilt := l.perGroup(&scratch, func(group int) float64 { return -float64(rstd[group]) * along[group] })
			lift := l.perGroup(&scratch, func(group int) float64 { return -float64(rstd[group]) * plain[group] })
			affine2(c.DX.Row(i), dy, scale, normal, tilt, lift)
		}
		scratch.Release()
	}
}

// A normalized is one row's memo, with memory to work in.
type normalized[T linalg.Float] struct {
	groupNorm[T]
	normal, rstd []T
	scratch      linalg.Scratch[T]
}

// eachRow visits the rows of a call.
func (l groupNorm[T]) eachRow(c *Call[T], visit func(i int, row *normalized[T])) {
	for i := range c.X.Rows {
		row := &normalized[T]{groupNorm: l, normal: c.Memo.Row(i)[:l.Size()], rstd: c.Memo.Row(i)[l.Size():]}
		visit(i, row)
		row.scratch.Release()
	}
}

// moments returns each group's mean of a, and of a·b.
func (r *normalized[T]) moments(a, b []T) (first, second []float64) {
	sums := make([]float64, 2*r.Channels)
	addProducts(&r.scratch, r.Shape, sums, a, b)
	return r.means(sums), r.means(sums[r.Channels:])
}

// negated returns a line that holds each group's value times −rstd.
func (r *normalized[T]) negated(values []float64) []T {
	return r.perGroup(&r.scratch, func(group int) float64 { return -float64(r.rstd[group]) * values[group] })
}

// project returns P(u) = rstd·(u − mean(u) − normal·mean(u·normal)), and the last of those means.
// P is the derivative of normal in x, and is its own transpose.
func (r *normalized[T]) project(u []T) (projected []T, along []float64) {
	plain, along := r.moments(u, r.normal)
	rstd := r.perGroup(&r.scratch, func(group int) float64 { return float64(r.rstd[group]) })
	projected = r.scratch.Vector(len(u))
	affine2(projected, u, rstd, r.normal, r.negated(along), r.negated(plain))
	return projected, along
}

// scaled returns u with each channel multiplied by its entry of gamma.
func (r *normalized[T]) scaled(u, gamma []T) []T {
	scaled := r.scratch.Vector(len(u))
	scaleBy(scaled, u, r.lineOf(&r.scratch, gamma))
	return scaled
}

func (l groupNorm[T]) Tangent(c *Call[T]) {
	gamma := l.lineOf(c.Scratch, c.Weights)
	tgamma, tbeta := l.lineOf(c.Scratch, c.TWeights), l.lineOf(c.Scratch, c.TWeights[l.Channels:])
	l.eachRow(c, func(i int, row *normalized[T]) {
		tnormal, _ := row.project(c.TX.Row(i))
		affine2(c.TY.Row(i), tnormal, gamma, row.normal, tgamma, tbeta)
	})
}

// Curve differentiates dx = P(g) for g = γ·dy, in which γ, rstd and normal all move. That gives
// P(tγ·dy) − rstd·(dx·mean(tx·normal) + tnormal·mean(g·normal) + normal·mean(g·tnormal)).
func (l groupNorm[T]) Curve(c *Call[T]) {
	dgamma, zeros := c.DWeights()[:l.Channels], c.Scratch.Zeros(l.line())
	ones := l.perGroup(c.Scratch, func(int) float64 { return 1 })
	l.eachRow(c, func(i int, row *normalized[T]) {
		dy, curve := c.DY.Row(i), c.DX.Row(i)
		g := row.scaled(dy, c.Weights)
		tnormal, txAlong := row.project(c.TX.Row(i))
		dx, gAlong := row.project(g)
		_, gAcross := row.moments(g, tnormal)
		fromGamma, _ := row.project(row.scaled(dy, c.TWeights))
		affine2(curve, dx, row.negated(txAlong), tnormal, row.negated(gAlong), zeros)
		affine2(curve, curve, ones, row.normal, row.negated(gAcross), zeros)
		linalg.Add(curve, curve, fromGamma)

		sums := row.scratch.Zeros(2 * l.Channels)
		addProducts(&row.scratch, l.Shape, sums, dy, tnormal)
		linalg.Add(dgamma, dgamma, sums[l.Channels:])
	})
}
