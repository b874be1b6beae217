package mlp

import (
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

type view[T linalg.Float] struct {
	*network[T]
	examples        data.Examples
	weights         []float64               // of the examples, in a view that is only an objective; else nil
	first, plain    firstLayer[T]           // for the states in use, and for the network's own
	inputs, initial func() linalg.Matrix[T] // the features, and the first pre-activations at the start
	inputSquares    func() []float64
}

// bandRows is how many examples go through all the layers together, in the cache.
const bandRows = 256

// A pass holds, for each layer, its outputs and the loss's gradient in its
// pre-activations. Until back-propagation, a delta is the activation's slope.
type pass[T linalg.Float] struct{ outputs, deltas []linalg.Matrix[T] }

func (v *view[T]) newPass(scratch *linalg.Scratch[T], rows int) (p pass[T]) {
	for _, width := range v.padded[1:] {
		p.outputs = append(p.outputs, scratch.Matrix(rows, width))
		p.deltas = append(p.deltas, scratch.Matrix(rows, width))
	}
	return p
}

func (p pass[T]) band(top, bottom int) (band pass[T]) {
	for layer, outputs := range p.outputs {
		band.outputs = append(band.outputs, outputs.Band(top, bottom))
		band.deltas = append(band.deltas, p.deltas[layer].Band(top, bottom))
	}
	return band
}

// trim drops the padding from a matrix of a layer's units.
func (v *view[T]) trim(m linalg.Matrix[T], layer int) linalg.Matrix[T] {
	return m.Block(0, m.Rows, 0, v.Widths[layer+1])
}

// inBands shares out bands of examples, or else lets a lone band share out its products.
func (v *view[T]) inBands(
	par linalg.Parallel, state []T, body func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int),
) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	first := v.first.Prepare(par, v.matrix(state, 0), &scratch)
	var inner linalg.Parallel
	if v.examples.Len() <= bandRows {
		inner = par
	}
	par.Bands(v.examples.Len(), bandRows, func(top, bottom int) { body(inner, first, top, bottom) })
}

// multiply sets c to s·a·Wᵀ + keep·c, for a layer after the first, whose inputs are a.
func (v *view[T]) multiply(par linalg.Parallel, state []T, layer int, a linalg.Matrix[T], keep T, c linalg.Matrix[T]) {
	weights := v.matrix(state, layer).Band(0, v.Widths[layer])
	linalg.Gemm(par, T(v.Scale(layer)), v.trim(a, layer-1), weights, keep, c)
}

// carryBack sets c to s·delta·W + keep·c, which takes a layer's deltas back to its inputs.
func (v *view[T]) carryBack(par linalg.Parallel, state []T, layer int, delta linalg.Matrix[T],
	keep T, c linalg.Matrix[T],
) {
	linalg.Gemm(par, T(v.Scale(layer)), v.trim(delta, layer), v.trim(v.matrix(state, layer), layer).T(), keep, c)
}

func (v *view[T]) addBias(state []T, layer int, h linalg.Matrix[T]) {
	for i := 0; v.Bias && i < h.Rows; i++ {
		linalg.Add(h.Row(i), h.Row(i), v.bias(state, layer))
	}
}

// preActivate writes a layer's h for the band of examples from top on, given the outputs of the layers before it.
func (v *view[T]) preActivate(par linalg.Parallel, state []T, first linalg.Matrix[T], top, layer int,
	outputs []linalg.Matrix[T], h linalg.Matrix[T],
) {
	if layer == 0 {
		v.first.Forward(par, first, top, h)
	} else {
		v.multiply(par, state, layer, outputs[layer-1], 0, h)
	}
	v.addBias(state, layer, h)
}

// predict takes a band of examples through the layers, and returns the network's outputs.
func (v *view[T]) predict(par linalg.Parallel, state []T, first linalg.Matrix[T], top int, p pass[T]) linalg.Matrix[T] {
	last := v.Depth() - 1
	for layer, h := range p.outputs {
		v.preActivate(par, state, first, top, layer, p.outputs, h)
		if layer < last {
			nn.Activate(v.Activation, h.Data, p.deltas[layer].Data)
		}
	}
	return v.trim(p.outputs[last], last)
}

func (v *view[T]) forward(par linalg.Parallel, state []T, first linalg.Matrix[T], top int, p pass[T], fit nn.Fit) {
	f, slopes := v.predict(par, state, first, top, p), p.deltas[v.Depth()-1]
	clear(slopes.Data)
	nn.Apply(v.loss, v.examples.Slice(top, top+f.Rows), f, slopes, fit.From(top))
	for i := 0; v.weights != nil && i < f.Rows; i++ {
		for k := range f.Cols {
			slopes.Row(i)[k] *= T(v.weights[top+i])
		}
	}
}

func (v *view[T]) backward(par linalg.Parallel, state []T, p pass[T]) {
	var scratch linalg.Scratch[T]
	for layer := v.Depth() - 1; layer > 0; layer-- {
		below := p.deltas[layer-1]
		carried := scratch.Matrix(below.Rows, below.Cols)
		v.carryBack(par, state, layer, p.deltas[layer], 0, carried)
		linalg.Mul(below.Data, below.Data, carried.Data)
		scratch.Release()
	}
}

func (v *view[T]) propagate(par linalg.Parallel, state []T, scratch *linalg.Scratch[T]) pass[T] {
	p, fit := v.newPass(scratch, v.examples.Len()), nn.NewFit(v.examples.Len())
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		band := p.band(top, bottom)
		v.forward(inner, state, first, top, band, fit)
		v.backward(inner, state, band)
	})
	return p
}

func (v *view[T]) Evaluate(par linalg.Parallel, state []T) nn.Fit {
	fit := nn.NewFit(v.examples.Len())
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		v.forward(inner, state, first, top, v.newPass(&scratch, bottom-top), fit)
	})
	return fit
}

func (v *view[T]) Outputs(par linalg.Parallel, state []T) linalg.Matrix[T] {
	outputs := linalg.New[T](v.examples.Len(), v.Widths[v.Depth()])
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		outputs.Band(top, bottom).CopyFrom(v.predict(inner, state, first, top, v.newPass(&scratch, bottom-top)))
	})
	return outputs
}

func (v *view[T]) Loss(par linalg.Parallel, state []T) float64 {
	return stat.Mean(v.Evaluate(par, state).Losses, v.weights)
}

func (v *view[T]) Gradient(par linalg.Parallel, state []T, scale T, gradient []T) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := v.propagate(par, state, &scratch)
	v.meanGradient(par, v.first, p, scale, gradient)
}

func (v *view[T]) meanGradient(par linalg.Parallel, first firstLayer[T], p pass[T], scale T, gradient []T) {
	scale /= T(v.examples.Len())
	for layer, delta := range p.deltas {
		bias, matrix := v.bias(gradient, layer), v.matrix(gradient, layer)
		clear(bias)
		for i := 0; v.Bias && i < delta.Rows; i++ {
			linalg.Axpy(bias, delta.Row(i), scale)
		}
		if layer == 0 {
			first.Backward(par, scale, delta, matrix)
			continue
		}
		clear(matrix.Band(v.Widths[layer], matrix.Rows).Data)
		inputs := v.trim(p.outputs[layer-1], layer-1)
		linalg.Gemm(par, scale*T(v.Scale(layer)), inputs.T(), delta, 0, matrix.Band(0, v.Widths[layer]))
	}
}

func (v *view[T]) squaredNormOfMean(par linalg.Parallel, p pass[T], scratch *linalg.Scratch[T]) float64 {
	mean := scratch.Vector(len(v.start))
	v.meanGradient(par, v.plain, p, 1, mean)
	return linalg.Dot(mean, mean)
}

func (v *view[T]) SquaredGradientNorm(par linalg.Parallel, state []T) float64 {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := v.propagate(par, state, &scratch)
	return v.squaredNormOfMean(par, p, &scratch)
}

func (v *view[T]) Norms(par linalg.Parallel, state []T, withMean bool) nn.Norms {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := v.propagate(par, state, &scratch)
	norms := nn.Norms{Rows: make([]float64, v.examples.Len())}
	if withMean {
		norms.OfMean = v.squaredNormOfMean(par, p, &scratch)
	}
	for layer, term := range v.terms(p) {
		inputs := v.inputSquares()
		if layer > 0 {
			inputs = rowSquares(term.Input)
		}
		for i, deltas := range rowSquares(term.Delta) {
			norms.Rows[i] += deltas * (float64(term.Scale)*inputs[i] + float64(term.Shift))
		}
	}
	return norms
}

func rowSquares[T linalg.Float](m linalg.Matrix[T]) []float64 {
	squares := make([]float64, m.Rows)
	for i := range squares {
		squares[i] = linalg.Dot(m.Row(i), m.Row(i))
	}
	return squares
}

// terms gives a term for each layer: an example's gradient there is its delta times its input.
func (v *view[T]) terms(p pass[T]) []nn.Term[T] {
	terms := []nn.Term[T]{{Delta: v.trim(p.deltas[0], 0), Input: v.inputs(), Scale: 1, Shift: T(v.BiasTerm())}}
	for layer := 1; layer < v.Depth(); layer++ {
		terms = append(terms, nn.Term[T]{
			Delta: v.trim(p.deltas[layer], layer), Input: v.trim(p.outputs[layer-1], layer-1),
			Scale: T(v.Scale(layer) * v.Scale(layer)), Shift: T(v.BiasTerm()),
		})
	}
	return terms
}

func (v *view[T]) Tangent(par linalg.Parallel, state []T, scratch *linalg.Scratch[T]) []nn.Term[T] {
	p := v.propagate(par, state, scratch)
	terms := v.terms(p)
	// A single output's gradients are no longer than its inputs, and save a product.
	if last := &terms[len(terms)-1]; last.Delta.Cols == 1 && len(terms) > 1 {
		width, scale := last.Input.Cols, T(v.Scale(v.Depth()-1))
		gradients := scratch.Matrix(last.Input.Rows, width+v.biases())
		for i := range gradients.Rows {
			row, slope := gradients.Row(i), last.Delta.Row(i)[0]
			row[len(row)-1] = slope
			linalg.Scale(row[:width], last.Input.Row(i), slope*scale)
		}
		*last = nn.Term[T]{Delta: gradients}
	}
	return terms
}
