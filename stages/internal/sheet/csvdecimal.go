package sheet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// decimalMarks notes which marks the numbers of a file have, where its separator allows a decimal comma.
type decimalMarks struct{ point, comma markUse }

type markUse struct {
	first   example
	certain bool // some cell shows that it is a decimal mark
}

// An example is a cell with its place.
type example struct {
	text         string
	line, column int
}

// grouped matches numbers whose mark might set off thousands.
var grouped = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)

// withPoint rewrites a decimal comma, and notes the cell's mark. The cell must turn out to be a number.
func (m *decimalMarks) withPoint(cell string, line, column int) string {
	use, pointed := &m.point, cell
	if before, after, found := strings.Cut(cell, ","); found {
		use, pointed = &m.comma, before+"."+after
	}
	if !use.certain && strings.Contains(pointed, ".") {
		use.first = cmp.Or(use.first, example{cell, line, column})
		use.certain = !grouped.MatchString(strings.TrimSpace(cell))
	}
	return pointed
}

// usePoints rewrites the decimal commas of a column that was read as text, if it holds only numbers.
func usePoints(texts []string, lines []int, column int) (marks decimalMarks) {
	isWord := func(text string) bool { return !isNumber(text) && !IsMissing(text) && !isInfinite(text) }
	if slices.ContainsFunc(texts, isWord) {
		return marks
	}
	for row, text := range texts {
		texts[row] = marks.withPoint(text, lines[row], column)
	}
	return marks
}

func (m *decimalMarks) merge(other decimalMarks) {
	m.point = markUse{cmp.Or(m.point.first, other.point.first), m.point.certain || other.point.certain}
	m.comma = markUse{cmp.Or(m.comma.first, other.comma.first), m.comma.certain || other.comma.certain}
}

// checkMarks refuses a file that mixes the marks, or that uses its separator's unusual one only before three digits.
func (f *csvFile) checkMarks(m decimalMarks) error {
	show := func(use markUse) string {
		return fmt.Sprintf("%s: %.40q", f.Place(use.first.line, use.first.column), use.first.text)
	}
	unusual := m.comma
	if f.separator == ';' {
		unusual = m.point
	}
	switch {
	case m.point.first.text != "" && m.comma.first.text != "":
		return fmt.Errorf("%s has a point, and %s has a comma: use one decimal mark, and no marks for thousands",
			show(m.point), show(m.comma))
	case unusual.first.text != "" && !unusual.certain:
		return fmt.Errorf("%s could have a decimal mark or a mark for thousands: "+
			"save the file with commas between cells and points in numbers", show(unusual))
	}
	return nil
}
