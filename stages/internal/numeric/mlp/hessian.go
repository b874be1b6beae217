package mlp

import (
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// hessian differentiates the passes forwards and back along a direction (Pearlmutter, 1994).
// A tangent is such a derivative. What does not depend on the direction is computed once.
type hessian[T linalg.Float] struct {
	*view[T]
	state []T
	pass[T]
	// For each hidden layer, slopes holds the activation's derivative. Curvatures holds its second derivative,
	// times the loss's gradient in the layer's outputs.
	slopes, curvatures []linalg.Matrix[T]
	losses             map[int]nn.LossHessian // by the first example of a band
}

// HessianBytes implements nn.CurvedView.
func (v *view[T]) HessianBytes(int) int64 {
	const passes = 3 // They hold the outputs and deltas, the slopes and curvatures, and the tangents.
	return passes * v.Footprint(v.examples.Len()).Gradient
}

// Hessian implements nn.CurvedView.
func (v *view[T]) Hessian(par linalg.Parallel, state []T) nn.Hessian[T] {
	n := v.examples.Len()
	last := v.Depth() - 1
	var kept linalg.Scratch[T] // It is never released, so the garbage collector takes it with the Hessian.
	derivatives := v.newPass(&kept, n)
	h := &hessian[T]{
		view:       v,
		state:      state,
		pass:       v.newPass(&kept, n),
		slopes:     derivatives.outputs[:last],
		curvatures: derivatives.deltas[:last],
		losses:     map[int]nn.LossHessian{},
	}
	fit := nn.NewFit(n)
	v.inBands(par, state, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		h.record(inner, first, top, bottom, fit)
	})
	linalg.Parallel(nil).Bands(n, bandRows, func(top, bottom int) {
		f := v.trim(h.outputs[last].Band(top, bottom), last)
		h.losses[top] = nn.NewLossHessian(v.loss, v.examples.Slice(top, bottom), f)
	})
	return h
}

// record takes a band of examples forwards and back, and keeps the activations' derivatives.
func (h *hessian[T]) record(par linalg.Parallel, first linalg.Matrix[T], top, bottom int, fit nn.Fit) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	p := h.band(top, bottom)
	h.forward(par, h.state, first, top, p, fit)
	for layer := len(h.slopes) - 1; layer >= 0; layer-- {
		slope := h.slopes[layer].Band(top, bottom)
		curvature := h.curvatures[layer].Band(top, bottom)
		delta := p.deltas[layer]
		slope.CopyFrom(delta)
		// The way forwards has overwritten the pre-activations, so they are computed again.
		preActivations := scratch.Matrix(delta.Rows, delta.Cols)
		h.preActivate(par, h.state, first, top, layer, p.outputs, preActivations)
		nn.SecondDerivative(h.Activation, curvature.Data, preActivations.Data, p.outputs[layer].Data, slope.Data)
		h.carryBack(par, h.state, layer+1, p.deltas[layer+1], 0, delta)
		linalg.Mul(curvature.Data, curvature.Data, delta.Data)
		linalg.Mul(delta.Data, delta.Data, slope.Data)
	}
}

// forwardTangents takes a direction forwards through a band, and returns the curvatures' part of its vᵀHv.
// It writes the tangents of the hidden layers' outputs to t.outputs. To t.deltas it writes the part of
// each delta's tangent that comes from the curvature of its own activation, or of the loss.
func (h *hessian[T]) forwardTangents(
	par linalg.Parallel, direction []T, first linalg.Matrix[T], top int, t pass[T],
) float64 {
	bottom := top + t.outputs[0].Rows
	p := h.band(top, bottom)
	form := 0.0
	for layer, tangent := range t.outputs {
		h.preActivate(par, direction, first, top, layer, p.outputs, tangent)
		if layer > 0 {
			h.multiply(par, h.state, layer, t.outputs[layer-1], 1, tangent)
		}
		curved := t.deltas[layer]
		if layer == h.Depth()-1 {
			clear(curved.Data)
			nn.MultiplyLossHessian(h.losses[top], tangent, curved)
			return form + linalg.Dot(tangent.Data, curved.Data)
		}
		linalg.Mul(curved.Data, tangent.Data, h.curvatures[layer].Band(top, bottom).Data)
		form += linalg.Dot(tangent.Data, curved.Data)
		linalg.Mul(tangent.Data, tangent.Data, h.slopes[layer].Band(top, bottom).Data)
	}
	return form
}

func (h *hessian[T]) Forms(par linalg.Parallel, directions [][]T) []float64 {
	forms := make([]float64, len(directions))
	par.For(len(directions), func(i int) {
		h.inBands(nil, directions[i], func(_ linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
			forms[i] += h.form(directions[i], first, top, bottom) / float64(h.examples.Len())
		})
	})
	return forms
}

// form sums vᵀHv over a band. To the curvatures' part, it adds each layer's product of two changes:
// that in its inputs and that in its weights.
func (h *hessian[T]) form(direction []T, first linalg.Matrix[T], top, bottom int) float64 {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	t := h.newPass(&scratch, bottom-top)
	form := h.forwardTangents(nil, direction, first, top, t)
	for layer := 1; layer < h.Depth(); layer++ {
		both := t.deltas[layer]
		h.multiply(nil, direction, layer, t.outputs[layer-1], 0, both)
		form += 2 * linalg.Dot(both.Data, h.deltas[layer].Band(top, bottom).Data)
	}
	return form
}

func (h *hessian[T]) Times(par linalg.Parallel, direction, product []T) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	n := h.examples.Len()
	t := h.newPass(&scratch, n)
	h.inBands(par, direction, func(inner linalg.Parallel, first linalg.Matrix[T], top, bottom int) {
		band := t.band(top, bottom)
		h.forwardTangents(inner, direction, first, top, band)
		h.backwardTangents(inner, direction, top, band)
	})
	// A layer's gradient is its inputs times its deltas, and both change.
	h.meanGradient(par, h.first, pass[T]{outputs: h.outputs, deltas: t.deltas}, 1, product)
	for layer := 1; layer < h.Depth(); layer++ {
		inputs := h.trim(t.outputs[layer-1], layer-1)
		sum := h.matrix(product, layer).Band(0, h.Widths[layer])
		linalg.Gemm(par, T(h.Scale(layer)/float64(n)), inputs.T(), h.deltas[layer], 1, sum)
	}
}

// backwardTangents goes back after forwardTangents, and completes the tangents of a band's deltas.
func (h *hessian[T]) backwardTangents(par linalg.Parallel, direction []T, top int, t pass[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	bottom := top + t.outputs[0].Rows
	for layer := h.Depth() - 1; layer > 0; layer-- {
		below := t.deltas[layer-1]
		carried := scratch.Matrix(below.Rows, below.Cols)
		h.carryBack(par, h.state, layer, t.deltas[layer], 0, carried)
		h.carryBack(par, direction, layer, h.deltas[layer].Band(top, bottom), 1, carried)
		linalg.MulAdd(below.Data, carried.Data, h.slopes[layer-1].Band(top, bottom).Data, 0)
	}
}
