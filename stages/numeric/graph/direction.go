package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// H·v is the derivative of the gradient along v (Pearlmutter, 1994). Each layer's Backward changes for two reasons:
// its DY changes, and it has a curvature of its own, which Curve gives. So one sweep forwards along a tape takes the
// tangents and the curvatures. The usual sweep back then carries those, and the loss's, to the weights.
// The quadratic form vᵀHv needs only the first sweep.

// addProduct adds the rows' H·v to sum, which is a state.
func (t *tape[T]) addProduct(direction *prepared[T], sum []T) {
	gradients := t.newPerNode()
	lossCurvature := gradients.allocate(t.output(), t.rows, t.output().Out.Size())
	t.follow(direction, lossCurvature, func(n *node, c Call[T], curve func(*Call[T])) {
		gradients.addWritten(n.inputs[0], t.rows, func(dx linalg.Matrix[T]) {
			c.DX = dx
			t.run(n, c, weightsOf(n, sum), curve)
		})
	})
	for _, n := range slices.Backward(t.nodes) {
		t.backward(n, gradients, sum)
		gradients.free(n)
	}
}

// quadraticForm returns the sum of the rows' vᵀHv.
// Each curvature adds its inner product with the tangents that it came from.
func (t *tape[T]) quadraticForm(direction *prepared[T]) float64 {
	var memory, scratch linalg.Scratch[T]
	defer memory.Release()
	lossCurvature := memory.Matrix(t.rows, t.output().Out.Size())
	ofLayers := 0.0
	ofLoss := t.follow(direction, lossCurvature, func(n *node, c Call[T], curve func(*Call[T])) {
		defer scratch.Release()
		c.DX = scratch.Matrix(c.TX.Rows, c.TX.Cols)
		if n.Form == Bilinear { // The weights' term equals the input's, and so need not be computed.
			t.run(n, c, nil, curve)
			ofLayers += 2 * linalg.Dot(c.DX.Data, c.TX.Data)
			return
		}
		dweights := scratch.Zeros(len(c.Weights))
		t.run(n, c, dweights, curve)
		ofLayers += linalg.Dot(c.DX.Data, c.TX.Data) + linalg.Dot(dweights, c.TWeights)
	})
	return ofLayers + ofLoss
}

// A curveVisitor is given a layer's method Curve, and a call for it that lacks only DX.
type curveVisitor[T linalg.Float] func(n *node, c Call[T], curve func(*Call[T]))

// follow takes a direction forwards, and visits each layer that has a curvature.
// It writes the loss's curvature, and returns the loss's part of the quadratic form.
func (t *tape[T]) follow(direction *prepared[T], lossCurvature linalg.Matrix[T], visit curveVisitor[T]) float64 {
	tangents := t.newPerNode()
	readersLeft := readersOf(t.nodes)
	for _, n := range t.nodes {
		layerMoves := !n.isSum() && (t.wantsDX[n.index] || n.hasWeights())
		if layerMoves {
			t.tangent(n, direction, tangents, visit)
		}
		for _, addend := range n.addends() {
			tangents.add(n, tangents.of(addend))
		}
		for _, input := range n.inputs {
			readersLeft[input.index]--
			if readersLeft[input.index] == 0 {
				tangents.free(input)
			}
		}
	}
	defer tangents.free(t.output())
	tangent := tangents.of(t.output())
	nn.MultiplyLossHessian(t.lossHessian, tangent, lossCurvature)
	return linalg.Dot(tangent.Data, lossCurvature.Data)
}

// tangent writes the tangent of a node's layer, and visits the layer if it has a curvature.
func (t *tape[T]) tangent(n *node, direction *prepared[T], tangents perNode[T], visit curveVisitor[T]) {
	layer := t.layers[n.index]
	c := t.call(n)
	c.TX = tangents.of(n.inputs[0])
	c.TY = tangents.allocate(n, t.rows, n.Out.Size())
	c.TWeights = weightsOf(n, direction.state)
	c.withTWeights = direction.layers[n.index]
	inputMoves := t.wantsDX[n.index]
	switch {
	case n.Form == Linear:
		t.run(n, Call[T]{X: c.TX, Y: c.TY, Memo: c.Memo}, nil, layer.Forward)
	case n.Form == PiecewiseLinear:
		t.run(n, c, nil, layer.(tangentLayer[T]).Tangent)
	case n.Form == Bilinear && !inputMoves && n.Memo == 0:
		// Most first layers are of this kind. Only their weights move, and they are linear in those.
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
