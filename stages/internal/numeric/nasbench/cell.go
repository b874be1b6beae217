// Package nasbench is the convolutional network of NAS-Bench-201. Start at Cell, which is what a search chooses,
// and then at Architecture, which builds a graph around it. The other files have layers that package graph lacks.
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
	skip
	conv1
	conv3
	pool
)

// operationNames holds the benchmark's names of the operations.
var operationNames = []string{"none", "skip_connect", "nor_conv_1x1", "nor_conv_3x3", "avg_pool_3x3"}

// A Cell lists the operations of its edges. Each of its nodes is the sum of the edges from the earlier ones.
type Cell [len(edges)]operation

// Node 0 is a cell's input, and the last is its output.
const (
	cellNodes  = 4
	outputNode = cellNodes - 1
)

// edges lists them in the benchmark's order.
var edges = [6]struct{ from, to int }{{0, 1}, {0, 2}, {1, 2}, {0, 3}, {1, 3}, {2, 3}}

// Cells is the number of cells, with five operations on each of six edges.
const Cells = 15625

// NthCell numbers the cells from 0. The digits of n in base 5 are the operations, the lowest first.
func NthCell(n int) Cell {
	var c Cell
	for edge := range c {
		c[edge] = operation(n % len(operationNames))
		n /= len(operationNames)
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
func ParseCell(text string) (Cell, error) {
	var c Cell
	malformed := fmt.Errorf("a cell has the form %s", strings.ReplaceAll(cellFormat, "%s", "op"))
	text = strings.Join(strings.Fields(text), "")
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == '+' })
	if len(parts) != len(c) {
		return Cell{}, malformed
	}
	for edge, part := range parts {
		name, _, _ := strings.Cut(part, "~")
		c[edge] = operation(slices.Index(operationNames, name))
		if c[edge] < 0 {
			return Cell{}, fmt.Errorf("unknown operation %q: choose from %s", name, strings.Join(operationNames, ", "))
		}
	}
	if c.String() != text {
		return Cell{}, malformed
	}
	return c, nil
}

// Connected reports whether the cell's output depends on its input.
func (c Cell) Connected() bool {
	reached := [cellNodes]bool{0: true}
	for i, edge := range edges {
		if c[i] != none && reached[edge.from] {
			reached[edge.to] = true
		}
	}
	return reached[outputNode]
}
