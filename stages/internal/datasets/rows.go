package datasets

import (
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// fileRows are the rows of one file, by role. What the file does not have is empty.
type fileRows struct {
	*layout
	lines []int // the number of each row, as an editor shows it
	// A row of numbers, or of gradients, has width values. NaN stands for one that is missing.
	width              int
	numbers, gradients []float64
	targets            []float64
	labels, ids        []string
	// categories holds the cells of each categorical feature, by its position in a row of numbers.
	categories map[int][]string
}

func (r *fileRows) count() int { return len(r.lines) }

// place names a cell, for a message.
func (r *fileRows) place(row, column int) string { return r.file.Place(r.lines[row], column) }

func (p *Roles) readRows(l *layout) (*fileRows, error) {
	var target []int
	if p.Target != "" {
		target = []int{l.outcome}
	}
	var textual []int
	for _, f := range l.features {
		if f.categorical {
			textual = append(textual, f.column)
		}
	}
	if p.Label != "" {
		textual = append(textual, l.outcome)
	}
	if l.id != absent {
		textual = append(textual, l.id)
	}
	cells, err := l.file.Read([][]int{l.numberColumns(), l.gradientColumns(), target}, textual)
	if err != nil {
		return nil, l.advise(err)
	}
	r := &fileRows{
		layout:     l,
		lines:      cells.Lines,
		numbers:    cells.Numbers[0],
		gradients:  cells.Numbers[1],
		targets:    cells.Numbers[2],
		categories: map[int][]string{},
	}
	textsOf := map[int][]string{}
	for i, column := range textual {
		textsOf[column] = cells.Texts[i]
	}
	for _, f := range l.features {
		if f.categorical {
			r.categories[r.width] = trimmed(textsOf[f.column])
		}
		r.width += f.width
	}
	r.labels = trimmed(textsOf[l.outcome])
	r.ids = textsOf[l.id]
	return r, nil
}

// numberColumns lists what fills a row of numbers. A categorical feature leaves a blank for its code.
func (l *layout) numberColumns() (columns []int) {
	for _, f := range l.features {
		if f.categorical {
			columns = append(columns, sheet.Blank)
		} else {
			columns = append(columns, f.column)
		}
	}
	return columns
}

// gradientColumns lists what fills a row of gradients, with blanks for the derivatives that the file does not have.
func (l *layout) gradientColumns() (columns []int) {
	if !l.hasGradients() {
		return nil
	}
	for _, f := range l.features {
		if f.gradient == absent {
			columns = append(columns, slices.Repeat([]int{sheet.Blank}, f.width)...)
		} else {
			columns = append(columns, f.gradient)
		}
	}
	return columns
}

// trimmed takes the spaces off some texts, in place.
func trimmed(texts []string) []string {
	for i, text := range texts {
		texts[i] = strings.TrimSpace(text)
	}
	return texts
}

// keepClasses removes the rows of other classes. One without a label stays, so that it counts as a gap.
func (r *fileRows) keepClasses(classes []class) error {
	chosen := indexClasses(classes)
	r.keep(func(row int) bool {
		_, isChosen := chosen[className(r.labels[row])]
		return isChosen || r.lacksOutcome(row)
	})
	if r.count() == 0 {
		return registry.Faultf("classes", "no row of %s has any of them", r.file.Name)
	}
	return nil
}

// keep removes the rows that fail a test.
func (r *fileRows) keep(test func(row int) bool) {
	var kept []int
	for row := range r.count() {
		if test(row) {
			kept = append(kept, row)
		}
	}
	r.lines = compact(r.lines, 1, kept)
	r.numbers = compact(r.numbers, r.width, kept)
	r.gradients = compact(r.gradients, r.width, kept)
	r.targets = compact(r.targets, 1, kept)
	r.labels = compact(r.labels, 1, kept)
	r.ids = compact(r.ids, 1, kept)
	for position, cells := range r.categories {
		r.categories[position] = compact(cells, 1, kept)
	}
}

// compact moves the kept rows of a matrix to its start. An empty matrix stays empty.
func compact[T any](values []T, width int, kept []int) []T {
	if len(values) == 0 {
		return values
	}
	for to, from := range kept {
		copy(values[to*width:][:width], values[from*width:])
	}
	return values[:len(kept)*width]
}
