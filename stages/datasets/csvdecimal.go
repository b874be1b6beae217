package datasets

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// withPoint rewrites a number's decimal comma, in a file whose separator allows one, and notes which marks occur.
func (s *csvSheet) withPoint(cell string, marks *decimalMarks, line, column int) string {
	if s.separator == ',' {
		return cell
	}
	at := strings.IndexAny(cell, ".,")
	if at < 0 {
		return cell
	}
	pointed, mark := cell, &marks.point
	if cell[at] == ',' {
		pointed, mark = cell[:at]+"."+cell[at+1:], &marks.comma
	}
	if _, ok := parseNumber(pointed); !ok {
		return cell
	}
	if mark.first == "" {
		mark.first = fmt.Sprintf("%s: %q", place(s, line, column), cell)
	}
	mark.certain = mark.certain || !grouped.MatchString(cell)
	return pointed
}

// grouped matches numbers whose mark might set off thousands.
var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

type decimalMarks struct{ point, comma markUse }

type markUse struct {
	first   string // a cell with the mark, and its place
	certain bool   // some cell shows that it is a decimal mark
}

func (m *decimalMarks) merge(other decimalMarks) {
	m.point = markUse{cmp.Or(m.point.first, other.point.first), m.point.certain || other.point.certain}
	m.comma = markUse{cmp.Or(m.comma.first, other.comma.first), m.comma.certain || other.comma.certain}
}

func (m decimalMarks) check(separator rune) error {
	unusual := m.comma
	if separator == ';' {
		unusual = m.point
	}
	switch {
	case m.point.first != "" && m.comma.first != "":
		return fmt.Errorf("%s has a point, and %s has a comma: use one decimal mark, and no marks for thousands", m.point.first, m.comma.first)
	case unusual.first != "" && !unusual.certain:
		return fmt.Errorf("%s could have a decimal mark or a mark for thousands: save the file with commas between cells and points in numbers", unusual.first)
	}
	return nil
}
