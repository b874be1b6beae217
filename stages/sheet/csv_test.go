package sheet

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheScannerReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`([a1#",;|]([a1 \t\n",;|]*[a1",;|])?)?`)
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 2, 4), 1, 5).Draw(t, "rows")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "CRLF")
		if err := w.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		s, line := scanner{rest: text.String(), separator: byte(w.Comma), line: 1}, 1
		for _, want := range rows {
			if r, err := s.next(nil); err != nil || !slices.Equal(r.cells, want) || r.line != line {
				t.Fatalf("line %d: got %q in line %d (%v), want %q", line, r.cells, r.line, err, want)
			}
			line += 1 + strings.Count(strings.Join(want, ""), "\n")
		}
	})
}
