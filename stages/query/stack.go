package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// This file is about stacks of tables with different keys. A table without the key t holds at every t,
// so its rows must join as they would if it stood alone, and must not vanish for their NULL.

// lacks reports whether a row comes from a stacked table without the column.
func lacks(c *results.Column, row int) bool { return c.Sparse && c.Null[row] }

// match is results.Matches, but compares two rows only in the columns that neither lacks.
func match(ours []*results.Column, ourRows int, theirs []*results.Column, theirRows int) func(row int) []int {
	if !slices.ContainsFunc(slices.Concat(ours, theirs), func(c *results.Column) bool { return c.Sparse }) {
		return results.Matches(ours, ourRows, theirs, theirRows)
	}
	// For each of our rows, there is a list of partners in each of their parts. Equal rows share their lists.
	partners := make([][][]int, ourRows)
	theirParts := byGaps(theirs, theirRows)
	for _, ourPart := range byGaps(ours, ourRows) {
		for _, theirPart := range theirParts {
			for i, found := range matchParts(ours, ourPart, theirs, theirPart) {
				partners[ourPart[i]] = append(partners[ourPart[i]], found)
			}
		}
	}
	return func(row int) (rows []int) {
		for part, places := range partners[row] {
			for _, place := range places {
				rows = append(rows, theirParts[part][place])
			}
		}
		slices.Sort(rows)
		return rows
	}
}

// matchParts gives, for each row of our part, the places in their part that agree with it.
func matchParts(ours []*results.Column, ourPart []int, theirs []*results.Column, theirPart []int) [][]int {
	var left, right []*results.Column
	for i := range ours {
		if !lacks(ours[i], ourPart[0]) && !lacks(theirs[i], theirPart[0]) {
			left = append(left, ours[i].Take(ourPart))
			right = append(right, theirs[i].Take(theirPart))
		}
	}
	matches := results.Matches(left, len(ourPart), right, len(theirPart))
	places := make([][]int, len(ourPart))
	for i := range places {
		places[i] = matches(i)
	}
	return places
}

// byGaps groups the rows that lack the same columns.
func byGaps(columns []*results.Column, rows int) [][]int {
	gaps := &results.Table{}
	for _, c := range columns {
		if c.Sparse {
			gap := gaps.Add(results.Field{Type: results.Bool})
			for _, null := range c.Null {
				gap.Append(null)
			}
		}
	}
	return results.Groups(gaps.Columns, rows)
}

// fillGaps returns a sparse key with the other table's values where it had none.
func fillGaps(key, other *results.Column) *results.Column {
	filled := &results.Column{Field: key.Field}
	filled.Type = key.Type.Unite(other.Type)
	filled.Sparse = other.Sparse
	for row, null := range key.Null {
		if null {
			filled.Append(other.Value(row))
		} else {
			filled.Append(key.Value(row))
		}
	}
	return filled
}

// lostTable names a stacked table of which the join keeps no row, unless the other side chose among the tables.
func (s *side) lostTable() string {
	stacking := stackKeys(s.Table)
	chosen := func(c *results.Column) bool {
		return slices.ContainsFunc(stacking, func(key *results.Column) bool { return key.MovesWith(c.Field) })
	}
	if len(stacking) == 0 || slices.ContainsFunc(s.matched, chosen) {
		return ""
	}
	kept := make([]bool, s.Len())
	for _, row := range s.rows {
		kept[row] = true
	}
	for _, rows := range results.Groups(stacking, s.Len()) {
		if !slices.ContainsFunc(rows, func(row int) bool { return kept[row] }) {
			return describe(stacking, rows[0])
		}
	}
	return ""
}

// stackKeys returns the keys that say from which table a row comes.
func stackKeys(table *results.Table) []*results.Column {
	return slices.DeleteFunc(table.Keys(), func(c *results.Column) bool { return !c.Stacks })
}

func describe(columns []*results.Column, row int) string {
	var parts []string
	for _, c := range columns {
		parts = append(parts, c.Name+" = "+c.String(row))
	}
	return strings.Join(parts, ", ")
}

// Lacking says which stacked table lacks a column in the given row, or is empty if none does.
func (f *Frame) Lacking(c *results.Column, row int) string {
	if !lacks(c, row) {
		return ""
	}
	if stacking := stackKeys(f.Table); len(stacking) > 0 {
		return fmt.Sprintf("the rows with %s have no %s", describe(stacking, row), c.Name)
	}
	return "one of the stacked tables has no " + c.Name
}
