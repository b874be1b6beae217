package mlp

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// bandRows is how many examples go through all the layers together, so that their outputs stay in the cache.
// Such consecutive examples are a band, and top is the place of its first.
const bandRows = 256

// A pass holds each layer's outputs, and its deltas: the loss's gradient in its pre-activations.
// Until the way back, a hidden layer's delta holds the activation's slope.
type pass[T linalg.Float] struct{ outputs, deltas []linalg.Matrix[T] }

func (v *view[T]) newPass(scratch *linalg.Scratch[T], rows int) pass[T] {
	var p pass[T]
	for _, width := range v.padded[1:] {
		p.outputs = append(p.outputs, scratch.Matrix(rows, width))
		p.deltas = append(p.deltas, scratch.Matrix(rows, width))
	}
	return p
}

// band views the part of a pass that belongs to examples [top, bottom).
func (p pass[T]) band(top, bottom int) pass[T] {
	var band pass[T]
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

// A bandVisitor works on examples [top, bottom). First is what firstLayer.Prepare has made of the state.
type bandVisitor[T linalg.Float] func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int)

// inBands hands the bands of examples to the threads. A lone band gets them all, for its products.
func (v *view[T]) inBands(par linalg.Parallel, state []T, visit bandVisitor[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	first := v.first.Prepare(par, v.matrix(state, 0), &scratch)
	var inner linalg.Parallel
	if v.examples.Len() <= bandRows {
		inner = par
	}
	par.Bands(v.examples.Len(), bandRows, func(top, bottom int) { visit(inner, first, top, bottom) })
}

// propagate takes all the examples forwards and back. The pass lives in scratch.
func (v *view[T]) propagate(par linalg.Parallel, state []T, scratch *linalg.Scratch[T]) pass[T] {
	p := v.newPass(scratch, v.examples.Len())
	var wide linalg.Scratch[float64]
	defer wide.Release()
	unusedFit := nn.Fit{Losses: wide.Vector(v.examples.Len()), Wrong: make([]bool, v.examples.Len())}
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		band := p.band(top, bottom)
		v.forward(inner, state, first, top, band, unusedFit)
		v.backward(inner, state, band)
	})
	return p
}

// forward takes a band through the layers and the loss. It fills in the band's fit, and the last layer's deltas.
func (v *view[T]) forward(par linalg.Parallel, state []T, first linalg.Matrix[T], top int, p pass[T], fit nn.Fit) {
	f := v.predict(par, state, first, top, p)
	deltas := p.deltas[v.Depth()-1]
	clear(deltas.Data)
	nn.Apply(v.loss, v.examples.Slice(top, top+f.Rows), f, deltas, fit.From(top))
	if v.exampleWeights == nil {
		return
	}
	for i := range f.Rows {
		for k := range f.Cols {
			deltas.Row(i)[k] *= T(v.exampleWeights[top+i])
		}
	}
}

// predict takes a band through the layers, and returns the network's outputs.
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

// preActivate writes a layer's h for a band, given the outputs of the layers before it.
func (v *view[T]) preActivate(
	par linalg.Parallel, state []T, first linalg.Matrix[T], top, layer int, outputs []linalg.Matrix[T], h linalg.Matrix[T],
) {
	switch {
	case layer == 0:
		v.first.Forward(par, first, top, h)
	case v.isSingle(layer):
		v.multiplySingle(state, outputs[layer-1], h)
	default:
		v.multiply(par, state, layer, outputs[layer-1], 0, h)
	}
	if !v.Bias {
		return
	}
	for i := range h.Rows {
		linalg.Add(h.Row(i), h.Row(i), v.bias(state, layer))
	}
}

// multiply sets c to s·a·Wᵀ + keep·c, for a layer after the first, whose inputs are a.
func (v *view[T]) multiply(par linalg.Parallel, state []T, layer int, a linalg.Matrix[T], keep T, c linalg.Matrix[T]) {
	weights := v.matrix(state, layer).Band(0, v.Widths[layer])
	linalg.Gemm(par, T(v.Scale(layer)), v.trim(a, layer-1), weights, keep, c)
}

// backward turns a band's slopes into deltas, from the last hidden layer down.
func (v *view[T]) backward(par linalg.Parallel, state []T, p pass[T]) {
	var scratch linalg.Scratch[T]
	for layer := v.Depth() - 1; layer > 0; layer-- {
		below := p.deltas[layer-1]
		if v.isSingle(layer) {
			v.carryBackSingle(state, p.deltas[layer], below)
			continue
		}
		carried := scratch.Matrix(below.Rows, below.Cols)
		v.carryBack(par, state, layer, p.deltas[layer], 0, carried)
		linalg.Mul(below.Data, below.Data, carried.Data)
		scratch.Release()
	}
}

// carryBack sets c to s·delta·W + keep·c, which takes a layer's deltas back to its inputs.
func (v *view[T]) carryBack(
	par linalg.Parallel, state []T, layer int, delta linalg.Matrix[T], keep T, c linalg.Matrix[T],
) {
	weights := v.trim(v.matrix(state, layer), layer)
	linalg.Gemm(par, T(v.Scale(layer)), v.trim(delta, layer), weights.T(), keep, c)
}

// meanGradient writes scale times the mean of the examples' gradients, laid out as first holds the first layer.
func (v *view[T]) meanGradient(par linalg.Parallel, first firstLayer[T], p pass[T], scale T, gradient []T) {
	scale /= T(v.examples.Len())
	for layer, delta := range p.deltas {
		bias := v.bias(gradient, layer)
		clear(bias)
		if v.Bias {
			for i := range delta.Rows {
				linalg.Axpy(bias, delta.Row(i), scale)
			}
		}
		matrix := v.matrix(gradient, layer)
		if layer == 0 {
			first.Backward(par, scale, delta, matrix)
			continue
		}
		if v.isSingle(layer) {
			singleGradient(par, scale*T(v.Scale(layer)), p.outputs[layer-1], delta, matrix, v.Widths[layer])
			continue
		}
		padding := matrix.Band(v.Widths[layer], matrix.Rows)
		clear(padding.Data)
		inputs := v.trim(p.outputs[layer-1], layer-1)
		linalg.Gemm(par, scale*T(v.Scale(layer)), inputs.T(), delta, 0, matrix.Band(0, v.Widths[layer]))
	}
}
