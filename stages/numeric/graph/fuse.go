package graph

import "slices"

// keepAncestors drops the layers that no output depends on, and numbers the rest.
// A dropped layer's weights stay, with a gradient of zero.
func (g *Graph) keepAncestors(outputs ...*node) {
	needed := map[*node]bool{g.nodes[0]: true}
	for _, output := range outputs {
		needed[output] = true
	}
	for _, n := range slices.Backward(g.nodes) {
		if !needed[n] {
			continue
		}
		for _, input := range n.inputs {
			needed[input] = true
		}
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return !needed[n] })
	for i, n := range g.nodes {
		n.index = i
	}
}

// readersOf counts, for each node, how often its value is an input.
func readersOf(nodes []*node) []int {
	readers := make([]int, len(nodes))
	for _, n := range nodes {
		for _, input := range n.inputs {
			readers[input.index]++
		}
	}
	return readers
}

// fuse joins two nodes into one wherever nothing else reads the value between them, which saves a pass over memory.
// It leaves the spare nodes for keepAncestors to drop.
func (g *Graph) fuse() {
	readers := readersOf(g.nodes)
	for _, n := range g.nodes {
		if n.absorbReLU != nil {
			n.fuseReLU(readers)
		}
		if n.isSum() && !n.isIdentity() {
			n.fuseSum(readers)
		}
	}
}

// fuseReLU has the layer do the work of a ReLU that feeds it.
func (n *node) fuseReLU(readers []int) {
	input := n.inputs[0]
	if !input.isReLU() || readers[input.index] != 1 {
		return
	}
	n.absorbReLU()
	n.inputs = input.inputs
	n.Kinked = true
}

// fuseSum replaces a sum by the layer just before it, which then takes the other term as its Base.
func (n *node) fuseSum(readers []int) {
	for i, term := range n.inputs {
		canAdd := term.AddsBase && len(term.inputs) == 1
		if !canAdd || readers[term.index] != 1 || term.index != n.index-1 {
			continue
		}
		base := n.inputs[1-i]
		fused := *term
		fused.inputs = []*node{term.inputs[0], base}
		fused.index = n.index
		*n = fused
		return
	}
}
