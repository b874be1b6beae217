package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// H·v is the derivative of the gradient along v (Pearlmutter, 1994). Each layer's Backward changes for two reasons:
// its DY changes, and it has a Curve. So one sweep forwards along a tape takes the tangents and the curves,
// and the usual sweep back carries those curves, and the loss's, to the weights. The form vᵀHv needs only the first.

// addProduct adds the rows' H·v to sum.
func (t *tape[T]) addProduct(along *prepared[T], sum []T) {
	gradients := t.newPerNode()
	lossCurve := gradients.take(t.output(), t.rows, t.output().Out.Size())
	t.follow(along, lossCurve, func(n *node, c Call[T], curve func(*Call[T])) {
		gradients.addWritten(n.inputs[0], t.rows, func(dx linalg.Matrix[T]) {
			c.DX = dx
			t.run(n, c, weightsOf(n, sum), curve)
		})
	})
	for _, n := range slices.Backward(t.nodes) {
		t.backward(n, gradients, sum)
		gradients.drop(n)
	}
}

// form returns the sum of the rows' vᵀHv. Each curve adds its product with the tangents that it came from.
func (t *tape[T]) form(along *prepared[T]) (form float64) {
	var memory, scratch linalg.Scratch[T]
	defer memory.Release()
	lossCurve := memory.Matrix(t.rows, t.output().Out.Size())
	ofLoss := t.follow(along, lossCurve, func(n *node, c Call[T], curve func(*Call[T])) {
		defer scratch.Release()
		c.DX = scratch.Matrix(c.TX.Rows, c.TX.Cols)
		if n.Form == Bilinear { // The weights' half is equal to the input's.
			t.run(n, c, nil, curve)
			form += 2 * linalg.Dot(c.DX.Data, c.TX.Data)
			return
		}
		dweights := scratch.Zeros(len(c.Weights))
		t.run(n, c, dweights, curve)
		form += linalg.Dot(c.DX.Data, c.TX.Data) + linalg.Dot(dweights, c.TWeights)
	})
	return form + ofLoss
}

// A curveVisitor is given a layer's method Curve, and a call for it that lacks only DX.
type curveVisitor[T linalg.Float] func(n *node, c Call[T], curve func(*Call[T]))

// follow takes a direction forwards, and visits each layer that has a curve.
// It writes the loss's curve, and returns the loss's part of the form.
func (t *tape[T]) follow(along *prepared[T], lossCurve linalg.Matrix[T], visit curveVisitor[T]) float64 {
	tangents, readers := t.newPerNode(), readersOf(t.nodes)
	for _, n := range t.nodes {
		if !n.isSum() && (t.wantsDX[n.index] || len(n.Weights) > 0) {
			t.tangent(n, along, tangents, visit)
		}
		for _, addend := range n.addends() {
			tangents.add(n, tangents.of(addend))
		}
		for _, input := range n.inputs {
			readers[input.index]--
			if readers[input.index] == 0 {
				tangents.drop(input)
			}
		}
	}
	defer tangents.drop(t.output())
	tangent := tangents.of(t.output())
	nn.MultiplyLossHessian(t.lossHessian, tangent, lossCurve)
	return linalg.Dot(tangent.Data, lossCurve.Data)
}

// tangent writes that of a node's layer, and visits its curve.
func (t *tape[T]) tangent(n *node, along *prepared[T], tangents perNode[T], visit curveVisitor[T]) {
	layer, c := t.layers[n.index], t.call(n)
	c.TX, c.TY = tangents.of(n.inputs[0]), tangents.take(n, t.rows, n.Out.Size())
	c.TWeights, c.withTWeights = weightsOf(n, along.state), along.layers[n.index]
	inputMoves := t.wantsDX[n.index]
	switch {
	case n.Form == Linear:
		t.run(n, Call[T]{X: c.TX, Y: c.TY, Memo: c.Memo}, nil, layer.Forward)
	case n.Form == PiecewiseLinear:
		t.run(n, c, nil, layer.(tangentLayer[T]).Tangent)
	case n.Form == Bilinear && !inputMoves && n.Memo == 0: // This is most first layers, which then have no curve.
		t.run(n, Call[T]{X: c.X, Y: c.TY, Weights: c.TWeights, Buffers: c.Buffers}, nil, c.withTWeights.Forward)
	default:
		var scratch linalg.Scratch[T]
		defer scratch.Release()
		if !inputMoves {
			c.TX = linalg.Shape(scratch.Zeros(len(c.X.Data)), c.X.Rows, c.X.Cols)
		}
		curved := layer.(Curved[T])
		t.run(n, c, nil, curved.Tangent)
		visit(n, c, curved.Curve)
	}
}
