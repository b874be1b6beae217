package results

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Short returns a value as people read it: four digits of a measurement, all of a key.
func (c *Column) Short(row int) string {
	switch {
	case c.Null[row]:
		return "NULL"
	case c.Type != Float || c.Key:
		return c.String(row)
	case math.Abs(c.Floats[row]) >= 1000 && math.Abs(c.Floats[row]) < 1e7:
		return strconv.FormatFloat(c.Floats[row], 'f', 1, 64)
	}
	return strconv.FormatFloat(c.Floats[row], 'g', 4, 64)
}

// Print writes up to limit rows, aligned for a terminal.
func (t *Table) Print(w io.Writer, limit int) error {
	var text strings.Builder
	line := func(cell func(*Column) string) {
		for _, c := range t.Columns {
			text.WriteString(strings.Map(printable, cell(c)) + "\t")
		}
		text.WriteByte('\n')
	}
	line(func(c *Column) string { return c.Name })
	for row := range min(limit, t.Len()) {
		line(func(c *Column) string { return c.Short(row) })
	}
	if t.Len() > limit {
		fmt.Fprintf(&text, "  … and %d more rows\n", t.Len()-limit)
	}
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	if _, err := io.WriteString(aligned, text.String()); err != nil {
		return err
	}
	return aligned.Flush()
}

func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// WriteCSV writes every row in full. Text that a spreadsheet would run as a formula gets a leading apostrophe.
func (t *Table) WriteCSV(w io.Writer) error {
	out, record := csv.NewWriter(w), make([]string, len(t.Columns))
	for row := -1; row < t.Len(); row++ {
		for i, c := range t.Columns {
			if record[i] = c.Name; row >= 0 {
				record[i] = c.String(row)
			}
			if text := record[i]; (row < 0 || c.Type == Text) && strings.IndexAny(text, "=+-@\t\r") == 0 {
				if _, notNumber := strconv.ParseFloat(text, 64); notNumber != nil {
					record[i] = "'" + text
				}
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Brief keeps the keys and the main columns, if any are marked.
func (t *Table) Brief() *Table {
	brief := &Table{Name: t.Name, Columns: t.Columns}
	if slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Main }) {
		brief.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return !c.Main && !c.Key })
	}
	return brief
}

// Last keeps the row with the largest key t, among those that agree in the other keys.
func (t *Table) Last() *Table {
	time := t.Column("t")
	if time == nil || !time.Key || time.Group != "" { // an axis named t is no path
		return t
	}
	var rows []int
	for _, group := range Groups(slices.DeleteFunc(t.Keys(), func(c *Column) bool { return c == time }), t.Len()) {
		rows = append(rows, slices.MaxFunc(group, time.Compare))
	}
	return t.Take(rows)
}
