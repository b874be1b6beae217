// Package typeset writes a table for a document, as Markdown or LaTeX. Names and cells always stay text.
// Start at Markdown, which is the simpler.
package typeset

import (
	"slices"
	"strings"
	"unicode"

	"github.com/boundlab/boundlab/results"
)

// plainCells returns a column's values as people read them, before any escaping. NULL is empty.
func plainCells(c *results.Column) []string {
	cells := make([]string, c.Len())
	rounded := *c
	rounded.Key = false
	for row := range cells {
		if !c.Null[row] {
			cells[row] = oneLine(rounded.Short(row))
		}
	}
	if c.Type != results.Float {
		return cells
	}
	inFull := c.Key && mergesValues(c, cells)
	for row, cell := range cells {
		if exact := c.String(row); inFull || len(exact) < len(cell) {
			cells[row] = exact
		}
	}
	return cells
}

// mergesValues reports whether rounding has made two values of a column look alike.
func mergesValues(c *results.Column, cells []string) bool {
	texts := slices.Compact(slices.Sorted(slices.Values(cells)))
	return len(texts) < len(results.Groups([]*results.Column{c}, c.Len()))
}

// oneLine turns line breaks and other control characters into spaces, since they would end a row.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}
