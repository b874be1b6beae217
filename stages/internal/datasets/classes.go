package datasets

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// A class is an entry of the parameter classes: the labels that count as one.
type class []string

// MarshalJSON writes a single label as itself, which is how lock files record it.
func (c class) MarshalJSON() ([]byte, error) {
	if len(c) == 1 {
		return json.Marshal(c[0])
	}
	return json.Marshal([]string(c))
}

// settleClasses spells and sorts the labels, so that every way to write the classes has one key.
func settleClasses(written []class, spell func(label string) (string, error)) (settled []class, err error) {
	seen := map[string]bool{}
	for _, labels := range written {
		var c class
		for _, label := range labels {
			name, err := spell(label)
			if err != nil {
				return nil, err
			}
			if seen[name] {
				return nil, registry.Faultf("classes", "%s is there twice", label)
			}
			seen[name], c = true, append(c, name)
		}
		if c == nil {
			return nil, registry.Faultf("classes", "one of them is an empty list")
		}
		slices.SortFunc(c, compareNames)
		settled = append(settled, c)
	}
	if len(settled) < 2 {
		return nil, registry.Faultf("classes", "at least two are needed")
	}
	slices.SortFunc(settled, func(a, b class) int { return compareNames(a[0], b[0]) })
	return settled, nil
}

func classNames(classes []class) (names []string) {
	for _, c := range classes {
		names = append(names, strings.Join(c, "+"))
	}
	return names
}

// indexClasses maps each label to the position of its class.
func indexClasses(classes []class) map[string]int {
	indices := map[string]int{}
	for index, c := range classes {
		for _, label := range c {
			indices[label] = index
		}
	}
	return indices
}

// className makes 1, 1.0 and 01 one class, and TRUE and True another.
func className(label string) string {
	if _, long := strconv.ParseInt(label, 10, 64); long == nil && len(label) > 15 {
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
	noun      string
	spell     func(cell string) string
	names     map[string]string // by cell
	spellings map[string]string // each name, by its plainest form
}

func newVocabulary(noun string, spell func(string) string) *vocabulary {
	return &vocabulary{noun, spell, map[string]string{}, map[string]string{}}
}

// add takes the cells of one file's column, and refuses two names that may be meant as one.
func (v *vocabulary) add(r *fileRows, column int, cells []string) error {
	for row, cell := range cells {
		if _, known := v.names[cell]; known || sheet.IsMissing(cell) {
			continue
		}
		name := v.spell(cell)
		plain := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
		// Single letters are exempt, since a and A can be two classes of handwriting.
		if other, taken := v.spellings[plain]; taken && other != name && utf8.RuneCountInString(plain) > 1 {
			return fmt.Errorf("%s: %q and %q may be one %s or two: spell them alike, or further apart",
				r.place(row, column), name, other, v.noun)
		}
		v.names[cell], v.spellings[plain] = name, name
	}
	return nil
}

// sorted returns each name once, as a class of its own.
func (v *vocabulary) sorted() (classes []class) {
	for _, name := range slices.Compact(slices.SortedFunc(maps.Values(v.names), compareNames)) {
		classes = append(classes, class{name})
	}
	return classes
}

// classify sets each file's targets from its labels, and returns the names of the classes.
// They are the chosen ones, or else those of the training file, which comes first.
func classify(files []*fileRows, chosen []class) ([]string, error) {
	v := newVocabulary("class", className)
	if err := v.add(files[0], files[0].outcome, files[0].labels); err != nil {
		return nil, err
	}
	classes := v.sorted()
	present := indexClasses(classes)
	for _, label := range slices.Concat(chosen...) {
		if _, ok := present[label]; !ok {
			return nil, registry.Faultf("classes", "no row of %s has the label %q", files[0].file.Name, label)
		}
	}
	if chosen != nil {
		classes = chosen
	}
	indices := indexClasses(classes)
	for _, r := range files {
		r.targets = make([]float64, len(r.labels))
		for row, label := range r.labels {
			index, known := indices[label]
			if !known {
				index, known = indices[className(label)]
				indices[label] = index // so that each spelling is worked out once
			}
			if !known {
				return nil, fmt.Errorf("%s: no training row has the class %q: %s",
					r.place(row, r.outcome), label, registry.Suggest(label, classNames(classes)))
			}
			r.targets[row] = float64(index)
		}
	}
	return classNames(classes), nil
}

// encodeCategories writes a code for each categorical cell among the numbers, and returns what the codes stand for.
// The codes cover all the files. Which of them get an input is decided later, by a run's training rows.
func encodeCategories(files []*fileRows) ([][]string, error) {
	if len(files[0].categories) == 0 {
		return nil, nil
	}
	all := make([][]string, files[0].width)
	columns := make([][]int, len(files))
	for i, r := range files {
		_, columns[i] = r.inputs()
	}
	for _, position := range slices.Sorted(maps.Keys(files[0].categories)) {
		v := newVocabulary("category", categoryName)
		for i, r := range files {
			if err := v.add(r, columns[i][position], r.categories[position]); err != nil {
				return nil, err
			}
		}
		categories := v.sorted()
		codes := indexClasses(categories)
		for _, r := range files {
			for row, cell := range r.categories[position] {
				code := math.NaN()
				if name, given := v.names[cell]; given {
					code = float64(codes[name])
				}
				r.numbers[row*r.width+position] = code
			}
		}
		all[position] = classNames(categories)
	}
	return all, nil
}
