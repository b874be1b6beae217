package sheet

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	"pgregory.net/rapid"

	"github.com/boundlab/boundlab/registry"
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

// wantAsStrconv reports whether the shortcut took the whole text.
func wantAsStrconv(t interface{ Fatalf(string, ...any) }, text string) bool {
	got, length := leadingNumber(text)
	want, err := strconv.ParseFloat(text[:length], 64)
	if length > 0 && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
		t.Fatalf("%q of %q is %v, want %v (%v)", text[:length], text, got, want, err)
	}
	return length == len(text)
}

func TestLeadingNumberIsStrconvToTheBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const nearlyNumbers = `-?\d{0,21}(\.\d{0,9}[0-9/:é]?\d{0,15})?([eE][-+]?\d{0,2})?[,x]?`
		wantAsStrconv(t, rapid.StringMatching(nearlyNumbers).Draw(t, "text"))
	})
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		x := (1 + random.Float64()) * math.Pow10(random.IntN(20)-8) * float64(1-2*random.IntN(2))
		// Half-way between two neighbours, and just beside that, is where rounding goes wrong.
		tie := new(big.Float).SetPrec(64).Add(big.NewFloat(x), big.NewFloat(math.Nextafter(x, 0)))
		tie.Quo(tie, big.NewFloat(2))
		exactTie := fmt.Sprintf("%d.5", 1<<52+random.Int64N(1<<52))
		shortest := strconv.FormatFloat(x, 'f', -1, 64)
		for _, text := range []string{shortest, fmt.Sprintf("%.18e", x), tie.Text('e', 18), exactTie} {
			if !wantAsStrconv(t, text) {
				t.Fatalf("the shortcut does not take %s", text)
			}
		}
	}
	for text := range strings.FieldsSeq("-0 0e-99999999999999999999 9999999999999999999 18446744073709551617 1e-27") {
		wantAsStrconv(t, text)
	}
}

func open(t interface{ Fatal(...any) }, text string) *csvFile {
	job := &registry.Job{Log: hclog.NewNullLogger(), Reserve: func(int64, string) error { return nil }}
	job.For = registry.Serially
	s, err := Open(job, "f.csv", []byte(text), Hints{Column: "a"})
	if err != nil {
		t.Fatal(err)
	}
	return s.format.(*csvFile)
}

func TestPlainRowsReadAsTheScannerReadsThem(t *testing.T) {
	usual := []string{"1", "-2.5", "0.125", "1.250", "3e-4"}
	odd := []string{
		"", " 7 ", "NA", "1,5", "1e", "x", `"4"`, ` "y, z"`, "\"two\nlines\"", `5"`, "#", "# c", "\u00a0", "1e5",
	}
	cell := rapid.SampledFrom(slices.Concat(slices.Repeat(usual, 12), odd))
	taken := 0
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{",", ";", "\t"}).Draw(t, "separator")
		newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
		f := open(t, strings.ReplaceAll("a,b,c\n1,2,3\n", ",", separator))
		f.body = ""
		for range rapid.IntRange(1, 6).Draw(t, "rows") {
			width := rapid.SampledFrom([]int{3, 3, 3, 3, 3, 3, 3, 3, 0, 2, 4}).Draw(t, "width")
			f.body += strings.Join(rapid.SliceOfN(cell, width, width).Draw(t, "cells"), separator) + newline
		}
		order := rapid.Permutation([]int{0, 1, 2}).Draw(t, "order")
		numeric := rapid.IntRange(0, 2).Draw(t, "numeric")
		p, _ := f.plan([][]int{order[:numeric]}, order[2:])
		read := func(shortcut bool) string {
			chunks, room := f.chunks()
			cells, _ := f.allocate(p, room)
			var plain plainReader
			if shortcut {
				plain = f.newPlainReader(p, cells)
				if plain.read(f.body[:lineEnd(f.body)], 0) {
					taken++
				}
			}
			c := &chunks[0]
			err := f.readChunk(c, p, cells, &plain)
			return fmt.Sprintf("%v %v %v %q %v",
				err, c.marks, cells.Numbers[0][:c.end*numeric], cells.Texts[0][:c.end], cells.Lines)
		}
		if got, want := read(true), read(false); got != want {
			t.Fatalf("%q gives\n%s, want\n%s", f.body, got, want)
		}
	})
	if taken == 0 {
		t.Error("no row took the shortcut")
	}
}

func TestChunksDoNotEndWithinQuotes(t *testing.T) {
	const rows = 30
	long := strings.Repeat("a line of a long note\n", chunkBytes/200)
	f := open(t, "a,note\n"+strings.Repeat("1,short\n2,\""+long+"\"\n", rows))
	cells, err := f.Read([][]int{{0}}, []int{1})
	if err != nil {
		t.Fatal(err)
	}
	wantLine := 2 + (rows-1)*(2+strings.Count(long, "\n")) + 1
	want := slices.Repeat([]string{"short", long}, rows)
	if !slices.Equal(cells.Texts[0], want) || cells.Lines[2*rows-1] != wantLine {
		t.Errorf("it read %d rows, and the last is not in line %d", len(cells.Lines), wantLine)
	}
}

func TestALateCellDecidesAColumnsType(t *testing.T) {
	const rows = 40_000 // Their types are found in two steps.
	table, err := open(t, "a,b,c,d\n"+strings.Repeat("007,1,,2\n", rows)+"x,1.5,3,\n").Table(nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []any
	for _, c := range table.Columns {
		got = append(got, c.Value(0), c.Value(rows))
	}
	if want := []any{"007", "x", 1.0, 1.5, nil, int64(3), int64(2), nil}; !slices.Equal(got, want) {
		t.Errorf("the first and last cells are %#v", got)
	}
}
