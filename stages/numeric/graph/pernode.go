package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// A perNode has a matrix for each node, with a row for each example. One that has no rows stands for zeros.
type perNode[T linalg.Float] []heldMatrix[T]

// allocate gives a node a matrix of any content.
func (p perNode[T]) allocate(n *node, rows, cols int) linalg.Matrix[T] {
	p[n.index].allocate(rows, cols)
	return p[n.index].Matrix
}

func (p perNode[T]) of(n *node) linalg.Matrix[T] { return p[n.index].Matrix }

// add adds a term to a node's matrix.
func (p perNode[T]) add(n *node, term linalg.Matrix[T]) {
	sum := p.of(n)
	if sum.Rows > 0 {
		linalg.Add(sum.Data[:len(term.Data)], sum.Data, term.Data)
	} else if term.Rows > 0 {
		copy(p.allocate(n, term.Rows, term.Cols).Data, term.Data)
	}
}

// addWritten adds the term that write gives. The first term is written in place, which saves a copy.
func (p perNode[T]) addWritten(n *node, rows int, write func(term linalg.Matrix[T])) {
	if p.of(n).Rows == 0 {
		write(p.allocate(n, rows, n.Out.Size()))
		return
	}
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	term := scratch.Matrix(rows, n.Out.Size())
	write(term)
	p.add(n, term)
}

func (p perNode[T]) free(n *node) {
	p[n.index].memory.Release()
	p[n.index].Matrix = linalg.Matrix[T]{}
}
