package typeset

import (
	"bufio"
	"io"
	"strings"
	"unicode"

	"github.com/boundlab/boundlab/results"
)

// Markdown writes a pipe table, as GitHub, Jupyter and Pandoc read it.
func Markdown(w io.Writer, t *results.Table) error {
	lines := make([][]string, 2+t.Len())
	for _, c := range t.Columns {
		alignment := "---"
		if c.Type.Numeric() {
			alignment = "---:"
		}
		lines[0] = append(lines[0], escapeMarkdown(oneLine(c.Name)))
		lines[1] = append(lines[1], alignment)
		for row, cell := range plainCells(c) {
			lines[2+row] = append(lines[2+row], escapeMarkdown(cell))
		}
	}
	out := bufio.NewWriter(w)
	for _, line := range lines {
		_, _ = out.WriteString("| " + strings.Join(line, " | ") + " |\n") // Flush returns the error.
	}
	return out.Flush()
}

// entities stand for the characters that not every dialect lets a backslash escape.
var entities = map[rune]string{'<': "&lt;", '>': "&gt;", '&': "&amp;"}

// escapeMarkdown disarms emphasis, code, links, HTML, mathematics, emoji and the table's own bars.
func escapeMarkdown(text string) string {
	var escaped strings.Builder
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if entity, ok := entities[r]; ok {
			escaped.WriteString(entity)
			continue
		}
		emphasizes := r == '_' && (!inWord(i-1) || !inWord(i+1)) // The one in test_loss does not.
		startsLink := r == '.' && i >= 3 && strings.EqualFold(string(runes[i-3:i]), "www")
		if emphasizes || startsLink || strings.ContainsRune("\\`*[]{}|~^$:@", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
