package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
)

func examples(lines ...string) string { return "  boundlab " + strings.Join(lines, "\n  boundlab ") }

// printSome keeps a long list to a screenful or two.
func printSome(w io.Writer, indent string, lines []string) {
	const most = 40
	for _, line := range lines[:min(len(lines), most)] {
		fmt.Fprintln(w, indent+line)
	}
	if len(lines) > most {
		fmt.Fprintf(w, "%s… and %d more\n", indent, len(lines)-most)
	}
}

func plural(count int, noun string) string { return english.Plural(count, noun, "") }
