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

// typedColumn gives a column the narrowest type that holds all its cells.
func typedColumn(texts []string) *results.Column {
	c := &results.Column{}
	for _, text := range texts {
		value := typedValue(strings.TrimSpace(text))
		c.Widen(results.TypeOf(value))
		if c.Type == results.Text {
			break
		}
		c.Append(value)
	}
	if c.Type == results.Text || c.Type == "" {
		return textColumn(texts)
	}
	return c
}

func textColumn(texts []string) *results.Column {
	c := &results.Column{Field: results.Field{Type: results.Text}, Null: make([]bool, len(texts)), Texts: texts}
	for row, text := range texts {
		c.Null[row] = text == ""
		texts[row] = strings.Clone(text) // or it would keep the whole file in memory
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
