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

// addends are the inputs that a node adds to what its layer gives.
func (n *node) addends() []*node {
	if n.isSum() || len(n.inputs) == 0 {
		return n.inputs
	}
	return n.inputs[1:]
}

func (t *tape[T]) newPerNode() perNode[T] { return make(perNode[T], len(t.nodes)) }

func (t *tape[T]) output() *node { return t.nodes[len(t.nodes)-1] }

// record takes a batch forwards and back.
func record[T linalg.Float](par linalg.Parallel, p *prepared[T], batch data.Examples) *tape[T] {
	t := &tape[T]{prepared: p, par: par, rows: batch.Len(), layers: slices.Clone(p.layers)}
	t.values, t.memos, t.gradients = t.newPerNode(), t.newPerNode(), t.newPerNode()
	input := t.nodes[0]
	t.run(input, Call[T]{Y: t.values.take(input, t.rows, input.Out.Size())}, nil, func(c *Call[T]) {
		for i := range c.Y.Rows {
			readRow(&Call[T]{Y: oneRow(c.Y, i), Scratch: c.Scratch}, input.Out, batch, c.First+i)
		}
	})
	for _, n := range t.nodes[1:] {
		t.forward(n)
	}
	f := t.values.of(t.output())
	nn.Apply(t.loss, batch, f, t.gradients.take(t.output(), f.Rows, f.Cols), nn.NewFit(t.rows))
	t.lossHessian = nn.NewLossHessian(t.loss, batch, f)
	for _, n := range slices.Backward(t.nodes) {
		t.backward(n, t.gradients, nil)
	}
	return t
}

func (t *tape[T]) release() {
	for _, n := range t.nodes {
		t.values.drop(n)
		t.memos.drop(n)
		t.gradients.drop(n)
	}
}

func (t *tape[T]) forward(n *node) {
	if t.couples[n.index] {
		layer, memo := t.layers[n.index].(coupler[T]).AsOneRow(t.rows)
		t.layers[n.index] = layer
		t.memos.take(n, 1, memo)
	} else if n.Memo > 0 {
		t.memos.take(n, t.rows, n.Memo)
	}
	if !n.isSum() {
		t.values.take(n, t.rows, n.Out.Size())
		t.run(n, t.call(n), nil, t.layers[n.index].Forward)
	}
	for _, addend := range n.addends() {
		t.values.add(n, t.values.of(addend))
	}
}

// call has what the tape knows of a node.
func (t *tape[T]) call(n *node) Call[T] {
	return Call[T]{
		X: t.values.of(n.inputs[0]), Y: t.values.of(n), Memo: t.memos.of(n), DY: t.gradients.of(n),
		Weights: t.state[n.weights.from:n.weights.to], Buffers: t.state[n.buffers.from:n.buffers.to],
	}
}

// backward carries a node's gradient to its inputs'. It adds that in the weights to sum, a state, unless that is nil.
func (t *tape[T]) backward(n *node, gradients perNode[T], sum []T) {
	if !t.learned[n.index] {
		return
	}
	for _, addend := range n.addends() {
		if t.learned[addend.index] {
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

// weightsOf is a node's part of a state that may be nil.
func weightsOf[T linalg.Float](n *node, state []T) []T {
	if state == nil {
		return nil
	}
	return state[n.weights.from:n.weights.to]
}

// run calls a method of a node's layer on all the rows of a call, in the way that the layer takes them.
// It adds what the method gives for the weights to dweights, unless that is empty.
func (t *tape[T]) run(n *node, all Call[T], dweights []T, method func(*Call[T])) {
	rowsPerCall, rowsPerGroup, par := t.rows, t.rows, t.par
	if t.couples[n.index] {
		all.reshape(func(m linalg.Matrix[T]) linalg.Matrix[T] { return linalg.Shape(m.Data, 1, len(m.Data)) })
	} else if n.onImages() {
		rowsPerCall, rowsPerGroup, par = 1, groupRows, nil
	}
	// Each group has a sum of its own, so that threads never change a result.
	var memory linalg.Scratch[T]
	defer memory.Release()
	var sums []accumulator[T]
	needsSums := len(dweights) > 0 || len(n.Weights) > 0 && n.Form != Bilinear
	for from := 0; needsSums && from < t.rows; from += rowsPerGroup {
		sums = append(sums, accumulator[T]{sum: memory.Vector(t.sumSize(n))})
	}
	t.par.Chunks(t.rows, rowsPerGroup, func(from, to int) {
		var scratch linalg.Scratch[T]
		c := new(Call[T])
		for first := from; first < to; first += rowsPerCall {
			*c = all
			c.Scratch, c.Par, c.First = &scratch, par, first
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
	for i := 0; len(dweights) > 0 && i < len(sums); i++ {
		linalg.Add(dweights, dweights, t.finish(n, sums[i].total()))
	}
}

// reshape replaces each of the call's matrices that has rows.
func (c *Call[T]) reshape(view func(linalg.Matrix[T]) linalg.Matrix[T]) {
	for _, m := range [...]*linalg.Matrix[T]{&c.X, &c.Y, &c.Memo, &c.DY, &c.DX, &c.TX, &c.TY} {
		if m.Rows > 0 {
			*m = view(*m)
		}
	}
}
