package graph

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A tape holds every value, memo and gradient of some rows, so that many directions can be followed along them.
type tape[T linalg.Float] struct {
	*prepared[T]
	par  linalg.Parallel
	rows int
	// These have an entry for each node. A layer that sees its whole batch takes it as one row.
	layers                   []Layer[T]
	values, memos, gradients perNode[T]
	lossHessian              nn.LossHessian
}

func (t *tape[T]) newPerNode() perNode[T] { return make(perNode[T], len(t.nodes)) }

func (t *tape[T]) output() *node { return t.nodes[len(t.nodes)-1] }

// record takes a batch forwards and back. The caller releases the tape.
func record[T linalg.Float](par linalg.Parallel, p *prepared[T], batch data.Examples) *tape[T] {
	t := &tape[T]{prepared: p, par: par, rows: batch.Len(), layers: slices.Clone(p.layers)}
	t.values = t.newPerNode()
	t.memos = t.newPerNode()
	t.gradients = t.newPerNode()

	t.read(batch)
	for _, n := range t.nodes[1:] {
		t.forward(n)
	}
	outputs := t.values.of(t.output())
	lossGradient := t.gradients.allocate(t.output(), outputs.Rows, outputs.Cols)
	nn.Apply(t.loss, batch, outputs, lossGradient, nn.NewFit(t.rows))
	t.lossHessian = nn.NewLossHessian(t.loss, batch, outputs)
	for _, n := range slices.Backward(t.nodes) {
		t.backward(n, t.gradients, nil)
	}
	return t
}

// read makes a batch the value of the graph's input.
func (t *tape[T]) read(batch data.Examples) {
	input := t.nodes[0]
	values := t.values.allocate(input, t.rows, input.Out.Size())
	t.run(input, Call[T]{Y: values}, nil, func(c *Call[T]) {
		for i := range c.Y.Rows {
			readRow(c.Scratch, batch, c.First+i, input.Out, c.Y.Row(i))
		}
	})
}

func (t *tape[T]) release() {
	for _, n := range t.nodes {
		t.values.free(n)
		t.memos.free(n)
		t.gradients.free(n)
	}
}

func (t *tape[T]) forward(n *node) {
	if t.couples[n.index] {
		layer, memo := t.layers[n.index].(coupler[T]).AsOneRow(t.rows)
		t.layers[n.index] = layer
		t.memos.allocate(n, 1, memo)
	} else if n.Memo > 0 {
		t.memos.allocate(n, t.rows, n.Memo)
	}
	if !n.isSum() {
		t.values.allocate(n, t.rows, n.Out.Size())
		t.run(n, t.call(n), nil, t.layers[n.index].Forward)
	}
	for _, addend := range n.addends() {
		t.values.add(n, t.values.of(addend))
	}
}

// call returns a call that holds all that the tape knows of a node.
func (t *tape[T]) call(n *node) Call[T] {
	return Call[T]{
		X:       t.values.of(n.inputs[0]),
		Y:       t.values.of(n),
		Memo:    t.memos.of(n),
		DY:      t.gradients.of(n),
		Weights: weightsOf(n, t.state),
		Buffers: buffersOf(n, t.state),
	}
}

// backward carries a node's gradient to its inputs' gradients.
// It adds the gradient in the node's weights to sum, which is a state or nil.
func (t *tape[T]) backward(n *node, gradients perNode[T], sum []T) {
	if !t.needsGradient[n.index] {
		return
	}
	for _, addend := range n.addends() {
		if t.needsGradient[addend.index] {
			gradients.add(addend, gradients.of(n))
		}
	}
	if n.isSum() {
		return
	}
	c := t.call(n)
	c.DY = gradients.of(n)
	carry := func(dx linalg.Matrix[T]) {
		c.DX = dx
		t.run(n, c, weightsOf(n, sum), t.layers[n.index].Backward)
	}
	if t.wantsDX[n.index] {
		gradients.addWritten(n.inputs[0], t.rows, carry)
	} else if len(weightsOf(n, sum)) > 0 {
		carry(linalg.Matrix[T]{})
	}
}

// run calls a method of a node's layer on all the rows of a call, in the way that the layer takes them.
// It adds what the method gives for the weights to dweights, unless that is empty.
func (t *tape[T]) run(n *node, all Call[T], dweights []T, method func(*Call[T])) {
	rowsPerCall, rowsPerGroup := t.rows, t.rows
	layerThreads := t.par
	if t.couples[n.index] {
		all.reshape(asOneRow)
	} else if n.onImages() {
		rowsPerCall, rowsPerGroup = 1, groupRows
		layerThreads = nil
	}

	// Each group has a sum of its own, so that threads never change a result.
	// Only a Bilinear layer asks whether its sum is wanted, so any other with weights gets one regardless.
	var memory linalg.Scratch[T]
	defer memory.Release()
	var sums []accumulator[T]
	if len(dweights) > 0 || (n.hasWeights() && n.Form != Bilinear) {
		for from := 0; from < t.rows; from += rowsPerGroup {
			sums = append(sums, accumulator[T]{sum: memory.Vector(t.sumSize(n))})
		}
	}

	t.par.Chunks(t.rows, rowsPerGroup, func(from, to int) {
		var scratch linalg.Scratch[T]
		c := new(Call[T])
		for first := from; first < to; first += rowsPerCall {
			*c = all
			c.Scratch = &scratch
			c.Par = layerThreads
			c.First = first
			if rowsPerCall < t.rows {
				c.reshape(func(m linalg.Matrix[T]) linalg.Matrix[T] { return oneRow(m, first) })
			}
			if sums != nil {
				c.gradient = &sums[from/rowsPerGroup]
			}
			method(c)
			scratch.Release()
		}
	})
	if len(dweights) == 0 {
		return
	}
	for i := range sums {
		linalg.Add(dweights, dweights, t.finish(n, sums[i].total()))
	}
}

// asOneRow views a contiguous matrix as one long row.
func asOneRow[T linalg.Float](m linalg.Matrix[T]) linalg.Matrix[T] {
	return linalg.Shape(m.Data, 1, len(m.Data))
}
