package diff

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// A pairing says which rows of two tables are compared: rowsA[i] with rowsB[i].
type pairing struct {
	keysA, keysB []*results.Column // that both tables have
	rowsA, rowsB []int
}

// pairRows pairs rows by their keys. Another rate or time moves every t, and then tables of one length pair in order.
func pairRows(a, b *results.Table, isAxis func(string) bool) pairing {
	var p pairing
	for _, ours := range a.Columns {
		if theirs := b.Column(ours.Name); theirs != nil && ours.Key && theirs.Key {
			p.keysA = append(p.keysA, ours)
			p.keysB = append(p.keysB, theirs)
		}
	}
	p.pairByKeys(a.Len(), b.Len())
	if a.Len() != b.Len() || len(p.rowsA) == a.Len() {
		return p
	}
	if len(p.rowsA) == 0 || p.axesAgreeInOrder(isAxis) {
		p.rowsA = make([]int, a.Len())
		for row := range p.rowsA {
			p.rowsA[row] = row
		}
		p.rowsB = p.rowsA
	}
	return p
}

// pairByKeys pairs rows with equal keys. Where several have the same, they pair in order.
func (p *pairing) pairByKeys(lengthA, lengthB int) {
	partners := results.Matches(p.keysA, lengthA, p.keysB, lengthB)
	taken := make([]int, lengthB) // from each list of partners, at its first row
	for row := range lengthA {
		found := partners(row)
		if len(found) == 0 || taken[found[0]] == len(found) {
			continue
		}
		p.rowsA = append(p.rowsA, row)
		p.rowsB = append(p.rowsB, found[taken[found[0]]])
		taken[found[0]]++
	}
}

func (p *pairing) axesAgreeInOrder(isAxis func(string) bool) bool {
	for i, key := range p.keysA {
		if !isAxis(key.Name) {
			continue
		}
		for row := range key.Len() {
			if distance(key, p.keysB[i], row, row) != 0 {
				return false
			}
		}
	}
	return true
}

// distance is the size of the change between two cells. It is NaN if they differ and are not both numbers.
func distance(a, b *results.Column, rowA, rowB int) float64 {
	switch {
	case a.Null[rowA] && b.Null[rowB]:
		return 0
	case a.Null[rowA] || b.Null[rowB]:
		return math.NaN()
	case a.Type == results.Int && b.Type == results.Int: // Floats would merge large ones.
		x, y := a.Ints[rowA], b.Ints[rowB]
		return float64(uint64(max(x, y) - min(x, y)))
	case a.Type.Numeric() && b.Type.Numeric():
		if x, y := a.Number(rowA), b.Number(rowB); x != y { // Equal infinities have no difference.
			return math.Abs(x - y)
		}
	case a.String(rowA) != b.String(rowB):
		return math.NaN()
	}
	return 0
}

// largestChange describes how a column differs, or is empty if it does not.
func (p *pairing) largestChange(a, b *results.Column, tolerance float64) string {
	allowed := allowance(a, b, tolerance)
	differing, largest := 0, 0.0
	worst, firstUnlike := -1, -1 // among the pairs
	for pair, rowA := range p.rowsA {
		rowB := p.rowsB[pair]
		size := distance(a, b, rowA, rowB)
		if size == 0 || !math.IsNaN(size) && size <= allowed(rowA) {
			continue
		}
		differing++
		if size > largest {
			worst, largest = pair, size
		}
		if math.IsNaN(size) && firstUnlike < 0 {
			firstUnlike = pair
		}
	}
	if differing == 0 {
		return ""
	}
	var examples []string
	for _, pair := range []int{worst, firstUnlike} {
		if pair >= 0 {
			examples = append(examples, p.describe(a, b, pair))
		}
	}
	if len(p.rowsA) > 1 {
		examples = append(examples, fmt.Sprintf("changed in %d of %d rows", differing, len(p.rowsA)))
	}
	return strings.Join(examples, "; ")
}

// allowance returns the change that each row of a may have. Counts and keys may have none.
func allowance(a, b *results.Column, tolerance float64) func(row int) float64 {
	if tolerance == 0 || a.Type != results.Float || a.Key {
		return func(int) float64 { return 0 }
	}
	finite := slices.Clone(a.Floats)
	for row, x := range finite {
		finite[row] = math.Abs(x)
		if math.IsInf(x, 0) {
			finite[row] = 0
		}
	}
	largest := slices.Max(append(finite, 0))
	return func(row int) float64 {
		return results.Allowance(finite[row], largest, tolerance, max(a.Noise, b.Noise))
	}
}

// describe shows one changed cell, and where it is.
func (p *pairing) describe(a, b *results.Column, pair int) string {
	rowA, rowB := p.rowsA[pair], p.rowsB[pair]
	text := cell(a, rowA) + " -> " + cell(b, rowB)
	if size := distance(a, b, rowA, rowB); !math.IsNaN(size) {
		text += fmt.Sprintf(" (%+.4g)", math.Copysign(size, b.Number(rowB)-a.Number(rowA)))
	}
	if a.Len() == 1 && len(p.keysA) == 0 {
		return text
	}
	return text + " at " + place(p.keysA, p.keysB, rowA, rowB)
}

// place names a pair of rows by their keys, or by number if there are none.
func place(keysA, keysB []*results.Column, rowA, rowB int) string {
	if len(keysA) == 0 {
		return fmt.Sprint("row ", rowA+1)
	}
	parts := make([]string, len(keysA))
	for i, key := range keysA {
		parts[i] = key.Name + "=" + cell(key, rowA)
		if distance(key, keysB[i], rowA, rowB) != 0 {
			parts[i] += "->" + cell(keysB[i], rowB)
		}
	}
	return strings.Join(parts, ", ")
}

func cell(c *results.Column, row int) string {
	switch {
	case c.Null[row]:
		return "NULL"
	case c.Type == results.Text:
		return strconv.Quote(c.Texts[row])
	case c.Type == results.Float && !c.Key:
		return fmt.Sprintf("%.6g", c.Floats[row])
	}
	return c.String(row)
}
