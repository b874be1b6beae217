package datasets

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// advise says what to do about a cell that is no number, which depends on the cell and on its column's role.
func (l *layout) advise(err error) error {
	bad, ok := errors.AsType[*sheet.NotANumber](err)
	if !ok {
		return err
	}
	isInfinite := strings.HasPrefix(strings.ToLower(strings.TrimLeft(bad.Text, "+-")), "inf")
	isFeature := slices.ContainsFunc(l.features, func(f feature) bool { return f.column == bad.Column })
	advice := "correct it"
	switch {
	case bad.Text == l.file.Columns[bad.Column].Name:
		advice = "the header is repeated here, so remove this row"
	case isInfinite:
		advice = "correct it, or leave the cell empty and set missing"
	case decorated.MatchString(bad.Text) && !dotted.MatchString(bad.Text):
		advice = "write it like -1234.5, without units or marks for thousands"
	case bad.Column == l.outcome:
		advice = "correct it or, if the column holds classes, name it as label instead of target"
	case isFeature:
		advice = "correct it or, if the column is not one of numbers, name it in categorical, id or ignore"
	}
	return fmt.Errorf("%w: %s", err, advice)
}

// decorated matches a number as a spreadsheet may show it: with a currency, a percent sign, a unit after a space,
// marks for thousands, or brackets or a final minus for its sign.
var decorated = regexp.MustCompile(`^[-+(]?(\p{Sc} ?)?\d[\d.,'\p{Zs}]*([%\p{Sc})-]| [\pL/]+)?$`)

// dotted matches a date or a version, such as 31.12.2024.
var dotted = regexp.MustCompile(`^\d+\.\d{1,2}\.\d+$`)
