package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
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
func classify(d *Dataset, labels []string, training bool, where func(row int) string) ([]float64, error) {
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
	indices := map[string]int{}
	for index, name := range d.Classes {
		indices[name] = index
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
