package datasets

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// fileRows are the rows of one file, by role.
type fileRows struct {
	*layout
	lines              []int
	width              int
	numbers, gradients []float64 // with NaN for what is missing
	targets            []float64
	labels, ids        []string
	// categories holds the cells of each categorical feature, by its position in a row of numbers.
	categories map[int][]string
}

func (p *Roles) readRows(l *layout) (*fileRows, error) {
	r := &fileRows{layout: l, categories: map[int][]string{}}
	var features, gradients, target, texts, positions []int
	withGradients := l.hasGradients()
	for _, f := range l.features {
		if f.categorical {
			features, texts, positions = append(features, sheet.Blank), append(texts, f.column), append(positions, r.width)
		} else {
			features = append(features, f.column)
		}
		if f.gradient != absent {
			gradients = append(gradients, f.gradient)
		} else if withGradients {
			gradients = append(gradients, slices.Repeat([]int{sheet.Blank}, f.width)...)
		}
		r.width += f.width
	}
	if p.Label != "" {
		texts = append(texts, l.outcome)
	} else if p.Target != "" {
		target = []int{l.outcome}
	}
	if l.id != absent {
		texts = append(texts, l.id)
	}
	cells, err := l.file.Read([][]int{features, gradients, target}, texts)
	if err != nil {
		return nil, l.advise(err)
	}
	r.lines, r.numbers, r.gradients, r.targets = cells.Lines, cells.Numbers[0], cells.Numbers[1], cells.Numbers[2]
	for i, position := range positions {
		r.categories[position] = trimmed(cells.Texts[i])
	}
	if p.Label != "" {
		r.labels = trimmed(cells.Texts[len(positions)])
	}
	if l.id != absent {
		r.ids = cells.Texts[len(texts)-1]
	}
	return r, nil
}

func trimmed(texts []string) []string {
	for i, text := range texts {
		texts[i] = strings.TrimSpace(text)
	}
	return texts
}

// advise says what to do about a cell that is no number, which depends on the cell and on its column's role.
func (l *layout) advise(err error) error {
	bad, ok := errors.AsType[*sheet.NotANumber](err)
	if !ok {
		return err
	}
	advice := "correct it"
	switch {
	case bad.Text == l.file.Columns[bad.Column].Name:
		advice = "the header is repeated here, so remove this row"
	case strings.HasPrefix(strings.ToLower(strings.TrimLeft(bad.Text, "+-")), "inf"):
		advice = "correct it, or leave the cell empty and set missing"
	case decorated.MatchString(bad.Text) && !dotted.MatchString(bad.Text):
		advice = "write it like -1234.5, without units or marks for thousands"
	case bad.Column == l.outcome:
		advice = "correct it or, if the column holds classes, name it as label instead of target"
	case slices.ContainsFunc(l.features, func(f feature) bool { return f.column == bad.Column }):
		advice = "correct it or, if the column is not one of numbers, name it in categorical, id or ignore"
	}
	return fmt.Errorf("%w: %s", err, advice)
}

// decorated matches a number as a spreadsheet may show it: with a currency, a percent sign, a unit after a space,
// marks for thousands, or brackets or a final minus for its sign.
var decorated = regexp.MustCompile(`^[-+(]?(\p{Sc} ?)?\d[\d.,'\p{Zs}]*([%\p{Sc})-]| [\pL/]+)?$`)

// dotted matches a date or a version, such as 31.12.2024.
var dotted = regexp.MustCompile(`^\d+\.\d{1,2}\.\d+$`)

func (r *fileRows) place(row, column int) string { return r.file.Place(r.lines[row], column) }

// keep removes the rows that fail a test, and counts them.
func (r *fileRows) keep(test func(row int) bool) (removed int) {
	var kept []int
	for row := range r.lines {
		if test(row) {
			kept = append(kept, row)
		}
	}
	removed = len(r.lines) - len(kept)
	r.lines, r.targets = compact(r.lines, 1, kept), compact(r.targets, 1, kept)
	r.numbers, r.gradients = compact(r.numbers, r.width, kept), compact(r.gradients, r.width, kept)
	r.labels, r.ids = compact(r.labels, 1, kept), compact(r.ids, 1, kept)
	for position, cells := range r.categories {
		r.categories[position] = compact(cells, 1, kept)
	}
	return removed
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

func (r *fileRows) lacksOutcome(row int) bool {
	if r.labels != nil {
		return sheet.IsMissing(r.labels[row])
	}
	return math.IsNaN(r.targets[row])
}

// firstGap returns the position of a row's first missing feature, or absent.
func (r *fileRows) firstGap(row int) int {
	for position, x := range r.numbers[row*r.width:][:r.width] {
		if !math.IsNaN(x) {
			continue
		}
		if cells := r.categories[position]; cells == nil || sheet.IsMissing(cells[row]) {
			return position
		}
	}
	return absent
}

// settleGaps drops the rows that have gaps, or refuses the gaps that cannot stay.
func (r *fileRows) settleGaps(job *registry.Job, missing string) error {
	if missing == "drop" {
		dropped := r.keep(func(row int) bool { return !r.lacksOutcome(row) && r.firstGap(row) == absent })
		if len(r.lines) == 0 {
			return fmt.Errorf("%s: every row has a missing value: "+
				"set missing: mean, or name the empty columns in ignore", r.file.Name)
		}
		if dropped > 0 {
			job.Log.Info("dropped rows with missing values", "file", r.file.Name, "dropped", dropped, "kept", len(r.lines))
		}
		return nil
	}
	for row := range r.lines {
		if r.lacksOutcome(row) {
			return fmt.Errorf("%s: the cell is empty or marked as missing, and it is what is predicted: "+
				"fill it in, or set missing: drop", r.place(row, r.outcome))
		}
	}
	if missing == "mean" {
		return nil
	}
	return r.refuseGaps("fill it in, or set missing to mean or drop")
}

// refuseGaps names the first feature that is missing, if any is.
func (r *fileRows) refuseGaps(advice string) error {
	for row := range r.lines {
		if position := r.firstGap(row); position != absent {
			_, columns := r.inputs()
			return fmt.Errorf("%s: the cell is empty or marked as missing: %s", r.place(row, columns[position]), advice)
		}
	}
	return nil
}
