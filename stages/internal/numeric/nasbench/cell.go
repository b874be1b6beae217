// Package nasbench is the convolutional network of NAS-Bench-201. Start at Architecture.
package nasbench

import (
	"fmt"
	"slices"
	"strings"
)

// An operation is what an edge of a cell does.
type operation int

// The operations. A convolution is ReLU, then a convolution without bias, then batch norm.
const (
	none operation = iota
	_              // skip_connect
	conv1
	conv3
	pool
)

// operationNames holds the benchmark's names of the operations.
var operationNames = []string{"none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"}

// A Cell has four nodes, each the sum of its edges from the earlier ones. It lists the edges' operations.
type Cell [6]operation

// edges holds the source and the target of each edge.
var edges = [6][2]int{{0, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}, {2, 3}}

// Cells is the number of cells.
const Cells = 15625

// NthCell numbers the cells from 0.
func NthCell(n int) (c Cell) {
	for edge := range c {
		c[edge], n = operation(n%5), n/5
	}
	return c
}

const cellFormat = "|%s~0|+|%s~0|%s~1|+|%s~0|%s~1|%s~2|"

func (c Cell) String() string {
	names := make([]any, len(c))
	for edge, op := range c {
		names[edge] = operationNames[op]
	}
	return fmt.Sprintf(cellFormat, names...)
}

// ParseCell reverses String. It ignores white space.
func ParseCell(text string) (c Cell, err error) {
	text = strings.Join(strings.Fields(text), "")
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == '+' })
	for edge := 0; len(parts) == len(c) && edge < len(c); edge++ {
		name, _, _ := strings.Cut(parts[edge], "~")
		c[edge] = operation(slices.Index(operationNames, name))
		if c[edge] < 0 {
			return Cell{}, fmt.Errorf("unknown operation %q: choose from %s", name, strings.Join(operationNames, ", "))
		}
	}
	if c.String() != text {
		return Cell{}, fmt.Errorf("a cell has the form %s", strings.ReplaceAll(cellFormat, "%s", "op"))
	}
	return c, nil
}

// Connected reports whether the cell's output depends on its input.
func (c Cell) Connected() bool { return c.useful()[0] }

// useful marks the nodes that the output depends on.
func (c Cell) useful() [4]bool {
	nodes := [4]bool{3: true}
	for edge, ends := range slices.Backward(edges[:]) {
		nodes[ends[0]] = nodes[ends[0]] || c[edge] != none && nodes[ends[1]]
	}
	return nodes
}
