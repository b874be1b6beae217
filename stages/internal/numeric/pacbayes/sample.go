package pacbayes

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Draws says how to sample an error.
type Draws struct {
	AtLeast int
	// Purpose and Seed choose the random numbers, as in data.Random.
	Purpose string
	Seed    int
}

// Sampled is the share of errors among so many draws of a row and of weights.
type Sampled struct {
	Error float64
	Draws int
}

type doubles = linalg.Matrix[float64]

// blockRows go through the network together, which keeps their pre-activations in the cache.
const blockRows = 96

// Sample takes whole passes over the rows, with fresh weights for each row in each pass.
//
// Given a layer's input, its pre-activations are independent and normal. So drawing them is the same as drawing
// the weights, and takes two products. All of it is in float64, from the posterior as it is written out.
func (p Posterior) Sample(par linalg.Parallel, rows data.Examples, draws Draws) Sampled {
	// A few rows are repeated to fill a block, which is the same as more passes.
	copies := blockRows / rows.Len()
	if copies > 1 {
		rows = rows.Pick(slices.Repeat(data.Range(0, rows.Len()), copies))
	}
	passes := (draws.AtLeast + rows.Len() - 1) / rows.Len()
	variances := make([]doubles, len(p))
	for k, g := range p {
		variances[k] = g.Deviation.Clone()
		linalg.Mul(variances[k].Data, g.Deviation.Data, g.Deviation.Data)
	}
	var errors atomic.Int64
	par.Chunks(rows.Len(), blockRows, func(from, to int) {
		var scratch linalg.Scratch[float64]
		defer scratch.Release()
		noise := newNormals(data.Random(draws.Purpose, draws.Seed, from))
		b := p.newBlock(&scratch, variances, rows.Slice(from, to))
		for range passes {
			par.For(1, func(int) {}) // This is where an interrupted job stops.
			errors.Add(int64(b.errors(noise)))
		}
	})
	total := passes * rows.Len()
	return Sampled{Error: float64(errors.Load()) / float64(total), Draws: total}
}

// A block is some rows, and each layer's work on them.
type block struct {
	targets []float64
	layers  []drawnLayer
}

type drawnLayer struct {
	Gaussian
	weightVariance doubles
	// These have a row for each of the block's. The first two are the moments of the pre-activations.
	mean, variance, output doubles
	unusedSlope            []float64
	// overflowed makes every row an error, since an activation could turn an infinity or a NaN into a number.
	overflowed bool
}

// newBlock also takes the first layer's moments, which serve every pass.
func (p Posterior) newBlock(scratch *linalg.Scratch[float64], variances []doubles, rows data.Examples) block {
	b := block{targets: rows.Targets}
	for k, g := range p {
		matrix := func() doubles { return scratch.Matrix(rows.Len(), g.Mean.Cols) }
		b.layers = append(b.layers, drawnLayer{
			Gaussian:       g,
			weightVariance: variances[k],
			mean:           matrix(),
			variance:       matrix(),
			output:         matrix(),
			unusedSlope:    matrix().Data,
		})
	}
	x := scratch.Matrix(rows.Len(), p[0].Inputs)
	b.layers[0].takeMoments(data.ReadBlock(rows, 1, 0, 0, x.Cols, x))
	return b
}

// takeMoments overwrites the input with its squares.
func (l *drawnLayer) takeMoments(input doubles) {
	affine(nil, 1, input, l.Mean, l.mean)
	linalg.Mul(input.Data, input.Data, input.Data)
	affine(nil, 1, input, l.weightVariance, l.variance)
	l.overflowed = !isFinite(linalg.Dot(l.variance.Data, l.variance.Data))
}

// errors counts those of one pass.
func (b block) errors(noise *normals) (count int) {
	var output doubles
	for k := range b.layers {
		l := &b.layers[k]
		if k > 0 {
			l.takeMoments(output)
		}
		if l.overflowed {
			return len(b.targets)
		}
		output = l.output
		noise.fill(output.Data)
		linalg.AddNoise(output.Data, l.mean.Data, l.variance.Data, output.Data)
		for _, activation := range l.Activations {
			nn.Activate(activation, output.Data, l.unusedSlope)
		}
	}
	for i, class := range b.targets {
		if !isRight(output.Row(i), int(class)) {
			count++
		}
	}
	return count
}

func isFinite(x float64) bool { return math.Abs(x) < math.Inf(1) }

// leastMargin is the lead below which outputs tie. Far smaller inputs would lose their noise as their squares vanish.
const leastMargin = 1e-100

// isRight counts a tie or a NaN as an error, so the bound holds however a tie is broken.
func isRight[T linalg.Float](outputs []T, class int) bool {
	if len(outputs) == 1 {
		sign := float64(2*class - 1)
		return sign*float64(outputs[0]) > leastMargin
	}
	for k, other := range outputs {
		if k != class && !(float64(outputs[class]-other) > leastMargin) {
			return false
		}
	}
	return true
}
