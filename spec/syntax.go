package spec

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	leadingTag  = regexp.MustCompile(`(?m)(^|[:,-] +|[\[{] *)!`)
	// noBreakSpace matches one where YAML needs a space: in the indentation, or after a key or a dash.
	noBreakSpace = regexp.MustCompile(`^ *(-|[^#:]*:)?\x{a0}`)
)

// explain adds the likely cause to one of the library's syntax errors. The line is 0 if it is not known.
func explain(err error, text string) (line int, cause string) {
	lines := splitLines(text)
	// The library reports these at another line, or at none.
	for i, text := range lines {
		switch {
		case !utf8.ValidString(text):
			return i + 1, "this line is not UTF-8: save the file as UTF-8"
		case strings.HasPrefix(text, "```"):
			return i + 1, "remove the ``` lines round the spec"
		case noBreakSpace.MatchString(text):
			return i + 1, "this line has a no-break space (U+00A0): type a plain one"
		}
	}
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	cause = parts[2]
	var culprit string
	if line > 0 && line <= len(lines) {
		culprit = lines[line-1]
	}
	switch {
	case strings.HasPrefix(strings.TrimLeft(culprit, " "), "\t"):
		cause = "indent with spaces, not tabs"
	case leadingTag.MatchString(text):
		cause += " (" + quoteTags + ")"
	case strings.Contains(culprit, " ? "):
		cause += " (an expression with ? and : needs quotes)"
	case strings.Contains(text, "${"):
		cause += " (inside [ ] or { }, a value with ${…} needs quotes)"
	}
	return line, cause
}
