package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// Number reads a finite decimal number, also with Fortran's exponent or a typeset minus sign.
func Number(text string) (float64, bool) {
	if x, length := leadingNumber(text); length > 0 && length == len(text) {
		return x, true
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil && mayBeRespelled(text) {
		x, err = strconv.ParseFloat(respell(text), 64)
	}
	// Go also reads hexadecimal numbers and underscores, which in a table are names.
	foreign := len(text) > 2 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x' || strings.IndexByte(text, '_') >= 0)
	return x, err == nil && !foreign && math.Abs(x) <= math.MaxFloat64
}

const typesetMinus = "\u2212"

func mayBeRespelled(text string) bool {
	return strings.ContainsAny(text, "dD"+typesetMinus) && respellable.MatchString(text)
}

// respellable wants a point or a sign beside a D, so that a name such as 1D2 is no number.
var respellable = regexp.MustCompile(`^[-+−]?\d*(\.\d*[dD][-+−]?\d+|[dD][-+−]\d+|\.?\d*([eE][-+−]?\d+)?)$`)

var respell = strings.NewReplacer(typesetMinus, "-", "D", "e", "d", "e").Replace

// IsBoolean reports whether a cell is true or false, in any letter case.
func IsBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// IsMissing reports whether a cell is empty, or holds a mark that programs write for a missing value.
func IsMissing(text string) bool {
	switch text {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null":
		return true
	}
	return false
}

func isInfinite(text string) bool {
	text = strings.TrimLeft(text, "+-")
	return strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
}

// numberOf reads a cell that must be a number. True and false are 1 and 0, and a missing value is NaN.
func numberOf(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if x, ok := Number(text); ok {
		return x, true
	}
	switch {
	case IsMissing(text):
		return math.NaN(), true
	case strings.EqualFold(text, "true"):
		return 1, true
	}
	return 0, IsBoolean(text)
}

// appendTyped adds cells to a column that will have so many rows, and widens it to the narrowest type that holds
// them all. It stops at text, since the column must then be made anew from the cells as they were written.
func appendTyped(c *results.Column, texts []string, rows int) {
	for _, text := range texts {
		if appendAlike(c, text) {
			continue
		}
		if c.Type == results.Text {
			return
		}
		value := typedValue(strings.TrimSpace(text))
		c.Widen(results.TypeOf(value))
		if c.Type != results.Text {
			c.Grow(rows - c.Len())
			c.Append(value)
		}
	}
}

// appendAlike adds a cell if it is a number of the column's own type, as most are. It spares typedValue's allocation.
func appendAlike(c *results.Column, text string) bool {
	switch c.Type {
	case results.Float:
		x, ok := Number(text)
		if ok && x != 0 { // A whole −0 is 0, which typedValue knows.
			c.AppendFloat(x)
			return true
		}
	case results.Int:
		whole, err := strconv.ParseInt(text, 10, 64)
		if err == nil {
			c.Null, c.Ints = append(c.Null, false), append(c.Ints, whole)
			return true
		}
	}
	return false
}

func textColumn(texts []string) *results.Column {
	c := &results.Column{Field: results.Field{Type: results.Text}, Null: make([]bool, len(texts)), Texts: texts}
	for row, text := range texts {
		c.Null[row] = text == ""
		texts[row] = strings.Clone(text) // A part would keep the whole file in memory.
	}
	return c
}

func typedValue(text string) any {
	x, isNumber := Number(text)
	switch {
	case isNumber && !strings.ContainsAny(text, ".eEdD"):
		if whole, err := strconv.ParseInt(strings.Replace(text, typesetMinus, "-", 1), 10, 64); err == nil {
			return whole
		}
		return x
	case isNumber:
		return x
	case IsMissing(text):
		return nil
	case isInfinite(text) && math.IsInf(x, 0):
		return x
	case IsBoolean(text):
		return strings.EqualFold(text, "true")
	}
	return text
}
