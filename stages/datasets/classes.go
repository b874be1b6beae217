package datasets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
)

// className makes 1, 1.0 and 01 one class, and TRUE and True another.
func className(label string) string {
	if _, long := strconv.ParseInt(label, 10, 64); long == nil && len(label) > 15 {
		return label
	}
	if x, ok := parseNumber(label); ok {
		return results.Format(x + 0)
	}
	if isBoolean(label) {
		return strings.ToLower(label)
	}
	return norm.NFC.String(label)
}

func compareClasses(a, b string) int {
	x, aIsNumber := parseNumber(a)
	y, bIsNumber := parseNumber(b)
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

// classify turns labels into indices of the dataset's classes, which the training file decides.
func classify(d *dataset.Dataset, labels []string, training bool, where func(row int) string) ([]float64, error) {
	names := map[string]string{}
	for row, label := range labels {
		if _, known := names[label]; known {
			continue
		}
		if isMissing(label) {
			return nil, fmt.Errorf("%s: the label is missing (%q)", where(row), label)
		}
		names[label] = className(label)
	}
	if training {
		d.Classes = slices.Compact(slices.SortedFunc(maps.Values(names), compareClasses))
	}
	indices, spellings := map[string]int{}, map[string]string{}
	for index, name := range d.Classes {
		// Single letters are exempt, since a and A can be two classes of handwriting.
		plain := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
		if other, taken := spellings[plain]; taken && utf8.RuneCountInString(plain) > 1 {
			row := slices.IndexFunc(labels, func(label string) bool { return names[label] == name })
			return nil, fmt.Errorf("%s: %q and %q may be one class or two: spell them alike, or further apart", where(row), name, other)
		}
		indices[name], spellings[plain] = index, name
	}
	targets := make([]float64, len(labels))
	for row, label := range labels {
		index, known := indices[names[label]]
		if !known {
			return nil, fmt.Errorf("%s: no training row has the class %q: %s", where(row), label, registry.Suggest(label, d.Classes))
		}
		targets[row] = float64(index)
	}
	return targets, nil
}
