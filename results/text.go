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
	}
	x := c.Floats[row]
	if math.Abs(x) >= 1000 && math.Abs(x) < 1e7 { // Here an exponent would save no room.
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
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
	out := csv.NewWriter(w)
	record := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		record[i] = asSpreadsheetText(c.Name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range t.Len() {
		for i, c := range t.Columns {
			record[i] = c.String(row)
			if c.Type == Text {
				record[i] = asSpreadsheetText(record[i])
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func asSpreadsheetText(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") != 0 {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil { // A signed number is no formula.
		return text
	}
	return "'" + text
}

// Brief keeps the keys and the main columns, if any are marked.
func (t *Table) Brief() *Table {
	brief := &Table{Name: t.Name, Columns: t.Columns}
	if t.HasMain() {
		brief.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return !c.Main && !c.Key })
	}
	return brief
}

// Last keeps the row with the largest key t, among those that agree in the other keys.
func (t *Table) Last() *Table {
	time := t.Column("t")
	if time == nil || !time.Key || time.IsAxis() { // An axis named t is no training time.
		return t
	}
	var rows []int
	others := slices.DeleteFunc(t.Keys(), func(c *Column) bool { return c == time })
	for _, group := range Groups(others, t.Len()) {
		rows = append(rows, slices.MaxFunc(group, time.Compare))
	}
	return t.Take(rows)
}
