package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// This file decides which cells name the same class or category.

// exactDigits is how many digits a float64 always keeps.
const exactDigits = 15

// className makes 1, 1.0 and 01 one class, and TRUE and True another.
func className(label string) string {
	_, err := strconv.ParseInt(label, 10, 64)
	if err == nil && len(label) > exactDigits { // As numbers, two such labels could be rounded to one.
		return label
	}
	if x, ok := sheet.Number(label); ok {
		return results.Format(x + 0)
	}
	return categoryName(label)
}

// wholeAsFloat matches how pandas writes a whole number in a column that has gaps.
var wholeAsFloat = regexp.MustCompile(`^-?\d+[.,]0$`)

// categoryName keeps text as it is written, so that 007 and 7 are two categories, but 2.0 and 2 are one.
func categoryName(cell string) string {
	switch {
	case sheet.IsBoolean(cell):
		return strings.ToLower(cell)
	case wholeAsFloat.MatchString(cell):
		return cell[:len(cell)-2]
	}
	return norm.NFC.String(cell)
}

// compareNames puts numbers first, in their order.
func compareNames(a, b string) int {
	x, aIsNumber := sheet.Number(a)
	y, bIsNumber := sheet.Number(b)
	switch {
	case aIsNumber && bIsNumber:
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	case aIsNumber:
		return -1
	case bIsNumber:
		return 1
	}
	return cmp.Compare(a, b)
}

// A vocabulary collects the names in a column of classes or categories.
type vocabulary struct {
	noun      string // "class" or "category", for messages
	spell     func(cell string) string
	names     map[string]string // the name that each cell spells
	spellings map[string]string // each name, by its plainest form
}

func newVocabulary(noun string, spell func(string) string) *vocabulary {
	return &vocabulary{noun: noun, spell: spell, names: map[string]string{}, spellings: map[string]string{}}
}

// add takes the cells of one file's column, and refuses two names that may be meant as one.
func (v *vocabulary) add(r *fileRows, column int, cells []string) error {
	for row, cell := range cells {
		_, known := v.names[cell]
		if known || sheet.IsMissing(cell) {
			continue
		}
		name := v.spell(cell)
		plain := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
		other, taken := v.spellings[plain]
		isLetter := utf8.RuneCountInString(plain) <= 1 // In handwriting, a and A can be two classes.
		if taken && other != name && !isLetter {
			return fmt.Errorf("%s: %q and %q may be one %s or two: spell them alike, or further apart",
				r.place(row, column), name, other, v.noun)
		}
		v.names[cell] = name
		v.spellings[plain] = name
	}
	return nil
}

// sorted returns each name once, as a class of its own.
func (v *vocabulary) sorted() (classes []class) {
	names := slices.SortedFunc(maps.Values(v.names), compareNames)
	for _, name := range slices.Compact(names) {
		classes = append(classes, class{name})
	}
	return classes
}
