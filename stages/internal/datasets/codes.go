package datasets

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
)

// This file turns the text of labels and categories into numbers. In each list of files, the training file is first.

// encodeLabels sets each file's targets from its labels, and returns the names of the classes.
func encodeLabels(files []*fileRows, chosen []class) ([]string, error) {
	classes, err := files[0].findClasses(chosen)
	if err != nil {
		return nil, err
	}
	for _, r := range files {
		if err := r.setTargets(classes); err != nil {
			return nil, err
		}
	}
	return classNames(classes), nil
}

// findClasses returns the chosen classes, whose labels must all occur. Without any, each label is a class.
func (r *fileRows) findClasses(chosen []class) ([]class, error) {
	v := newVocabulary("class", className)
	if err := v.add(r, r.outcome, r.labels); err != nil {
		return nil, err
	}
	if chosen == nil {
		return v.sorted(), nil
	}
	present := indexClasses(v.sorted())
	for _, label := range slices.Concat(chosen...) {
		if _, ok := present[label]; !ok {
			return nil, registry.Faultf("classes", "no row of %s has the label %q", r.file.Name, label)
		}
	}
	return chosen, nil
}

// setTargets gives each row the position of its class.
func (r *fileRows) setTargets(classes []class) error {
	indices := indexClasses(classes)
	r.targets = make([]float64, len(r.labels))
	for row, label := range r.labels {
		index, known := indices[label]
		if !known {
			index, known = indices[className(label)]
			indices[label] = index // So each spelling is worked out once.
		}
		if !known {
			return fmt.Errorf("%s: no training row has the class %q: %s",
				r.place(row, r.outcome), label, registry.Suggest(label, classNames(classes)))
		}
		r.targets[row] = float64(index)
	}
	return nil
}

// encodeCategories writes a code for each categorical cell among the numbers, and returns what the codes stand for.
// The codes cover all the files. Which of them get an input is decided later, by a run's training rows.
func encodeCategories(files []*fileRows) ([][]string, error) {
	train := files[0]
	if len(train.categories) == 0 {
		return nil, nil
	}
	columns := make([][]int, len(files))
	for i, r := range files {
		columns[i] = r.inputColumns()
	}
	names := make([][]string, train.width)
	for _, position := range slices.Sorted(maps.Keys(train.categories)) {
		v := newVocabulary("category", categoryName)
		for i, r := range files {
			if err := v.add(r, columns[i][position], r.categories[position]); err != nil {
				return nil, err
			}
		}
		categories := v.sorted()
		codes := indexClasses(categories)
		for _, r := range files {
			r.setCodes(position, v, codes)
		}
		names[position] = classNames(categories)
	}
	return names, nil
}

// setCodes fills one position of each row of numbers with the code of its cell's name, or with NaN for a gap.
func (r *fileRows) setCodes(position int, v *vocabulary, codes map[string]int) {
	for row, cell := range r.categories[position] {
		code := math.NaN()
		if name, given := v.names[cell]; given {
			code = float64(codes[name])
		}
		r.numbers[row*r.width+position] = code
	}
}
