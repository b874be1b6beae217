package datasets

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// parseNumber accepts finite decimal numbers only.
func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0) && (len(text) < 3 || text[1]|0x20 != 'x' && text[2]|0x20 != 'x')
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

func isMissing(text string) bool {
	return slices.Contains([]string{"", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"}, text)
}

// numberOf reads a cell that must be a number. True and false are 1 and 0.
func numberOf(text string) (float64, error) {
	switch x, ok := parseNumber(text); {
	case ok:
		return x, nil
	case strings.EqualFold(text, "true"):
		return 1, nil
	case isBoolean(text):
		return 0, nil
	case text == "":
		return 0, errors.New("the cell is empty: fill it in, or remove the row")
	}
	return 0, fmt.Errorf("%.40q is not a finite number: correct it, or list the columns to use in features", text)
}

// typedColumn gives a column the narrowest type that holds all its cells.
func typedColumn(name string, texts []string) *results.Column {
	c := &results.Column{Field: results.Field{Name: name}}
	for _, text := range texts {
		value := typedValue(text)
		if c.Widen(results.TypeOf(value)); c.Type == results.Text {
			break
		}
		c.Append(value)
	}
	if c.Type != results.Text && c.Type != "" {
		return c
	}
	c = &results.Column{Field: results.Field{Name: name, Type: results.Text}, Null: make([]bool, len(texts)), Texts: texts}
	for row, text := range texts {
		c.Null[row] = text == ""
	}
	return c
}

func typedValue(text string) any {
	x, isNumber := parseNumber(text)
	switch {
	case isNumber && !strings.ContainsAny(text, ".eE"):
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return whole
		}
		return x
	case isNumber:
		return x
	case isMissing(text):
		return nil
	case strings.EqualFold(strings.TrimLeft(text, "+-"), "inf"):
		return x
	case isBoolean(text):
		return strings.EqualFold(text, "true")
	}
	return text
}
