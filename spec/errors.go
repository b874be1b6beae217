package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A source is text that values come from: the file, or one override.
type source struct {
	name  string
	lines []string
	// folders are those that its paths may be relative to, in order of preference.
	folders []string
}

type position struct {
	source       *source
	line, column int
}

type mistake struct {
	position
	message string
}

// Mistakes is everything that is wrong with a spec.
type Mistakes struct {
	list []mistake
	seen map[position]bool
}

const maxMistakes = 50

// add keeps the first mistake at each place, since a sweep would repeat it for every cell.
func (m *Mistakes) add(at position, format string, args ...any) {
	if !m.seen[at] {
		m.seen[at] = true
		m.list = append(m.list, mistake{at, fmt.Sprintf(format, args...)})
	}
}

func (m *Mistakes) Error() string {
	slices.SortStableFunc(m.list, func(a, b mistake) int {
		return cmp.Or(cmp.Compare(a.source.name, b.source.name), a.line-b.line, a.column-b.column)
	})
	var text []string
	for _, one := range m.list[:min(len(m.list), maxMistakes)] {
		text = append(text, one.String())
	}
	if len(m.list) > maxMistakes {
		text = append(text, fmt.Sprintf("… and %d more", len(m.list)-maxMistakes))
	}
	return strings.Join(text, "\n")
}

func (m mistake) String() string {
	if m.line < 1 || m.line > len(m.source.lines) {
		return m.source.name + ": " + m.message
	}
	line := []rune(strings.ReplaceAll(m.source.lines[m.line-1], "\t", " "))
	caret := min(max(m.column, 1)-1, len(line))
	start := max(0, caret-120) // generated specs can be one long line
	return fmt.Sprintf("%s:%d:%d: %s\n%5d | %s\n      | %*s", m.source.name, m.line, caret+1, m.message,
		m.line, string(line[start:min(len(line), caret+120)]), caret-start+1, "^")
}
