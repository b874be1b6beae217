package datasets

import (
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// A layout says which column of a file has which role. A column is its position in the header.
type layout struct {
	file     *sheet.Sheet
	outcome  int // the label or the target, or absent
	id       int // or absent
	features []feature
}

// A feature is one input column of a file.
type feature struct {
	name        string
	column      int
	gradient    int // the column of the target's derivative in it, or absent
	width       int // values in a cell, which is 1 unless it is a list
	categorical bool
}

// absent stands for no column, as in what sheet.Header.Lookup returns.
const absent = -1

// layOut finds the roles in a training file.
func (p *Roles) layOut(file *sheet.Sheet) (*layout, error) {
	roles, err := p.rolesByColumn(file)
	if err != nil {
		return nil, err
	}
	l := &layout{
		file:     file,
		outcome:  file.Lookup(p.outcome()),
		id:       file.Lookup(p.ID),
		features: p.featuresOf(file, roles),
	}
	if len(l.features) == 0 {
		return nil, fmt.Errorf("%s has no column left to use as a feature", file.Name)
	}
	categorical, err := l.findFeatures("categorical", p.Categorical)
	if err != nil {
		return nil, err
	}
	for _, f := range categorical {
		f.categorical = true
	}
	if err := l.pairGradients(p.derivatives()); err != nil {
		return nil, err
	}
	return l, l.measure()
}

// rolesByColumn returns the parameter that names each column. Check has compared the names, but two that differ
// in letter case may still find one column.
func (p *Roles) rolesByColumn(file *sheet.Sheet) (map[int]string, error) {
	roles := map[int]string{}
	for _, param := range p.named() {
		columns, err := file.Find(param.Value...)
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			if roles[column] != "" {
				return nil, usedTwice(file.Columns[column].Name, roles[column], param.Name)
			}
			roles[column] = param.Name
		}
	}
	return roles, nil
}

// featuresOf returns the features that the spec names, or else all the named columns that have no other role.
func (p *Roles) featuresOf(file *sheet.Sheet, roles map[int]string) (features []feature) {
	for _, name := range p.Features {
		features = append(features, feature{name: name, column: file.Lookup(name), gradient: absent})
	}
	if features != nil {
		return features
	}
	for at, column := range file.Columns {
		if column.Name != "" && !column.Index && roles[at] == "" {
			features = append(features, feature{name: column.Name, column: at, gradient: absent})
		}
	}
	return features
}

// findFeatures returns the features that a parameter names.
func (l *layout) findFeatures(param string, names []string) (found []*feature, err error) {
	columns, err := l.file.Find(names...)
	if err != nil {
		return nil, err
	}
	byColumn := map[int]*feature{}
	for i, f := range l.features {
		byColumn[f.column] = &l.features[i]
	}
	for i, column := range columns {
		if byColumn[column] == nil {
			return nil, registry.Faultf(param, "the column %q is not among the features", names[i])
		}
		found = append(found, byColumn[column])
	}
	return found, nil
}

// measure finds the widths of the features, and checks that each gradient is as wide as its own.
func (l *layout) measure() (err error) {
	for i := range l.features {
		f := &l.features[i]
		if f.width, err = l.file.Width(f.column); err != nil {
			return fmt.Errorf("%w: name it in ignore to read the rest", err)
		}
		if f.gradient == absent {
			continue
		}
		width, err := l.file.Width(f.gradient)
		if err != nil {
			return err
		}
		if width != f.width {
			return fmt.Errorf("%s: the feature %q has %d values in a row, and its gradient %d",
				l.file.Name, f.name, f.width, width)
		}
	}
	if l.outcome == absent {
		return nil
	}
	return l.file.RequireSingle(l.outcome)
}

// findIn finds the same columns in a test file, which may lack the id, and all the gradients.
func (l *layout) findIn(file *sheet.Sheet) (*layout, error) {
	counterpart := func(column int) int {
		if column == absent {
			return absent
		}
		return file.Match(l.file.Header, column)
	}
	test := &layout{file: file, outcome: counterpart(l.outcome), id: counterpart(l.id)}
	for _, f := range l.features {
		f.column = counterpart(f.column)
		f.gradient = counterpart(f.gradient)
		test.features = append(test.features, f)
	}
	for _, column := range l.required(test.hasGradients()) {
		if column != absent && counterpart(column) == absent {
			return nil, file.Lacks(l.file.Columns[column].Name)
		}
	}
	if err := test.measure(); err != nil {
		return nil, err
	}
	for i, f := range test.features {
		if width := l.features[i].width; f.width != width {
			return nil, fmt.Errorf("%s: the feature %q has %d values in a row, and in %s %d",
				file.Name, f.name, f.width, l.file.Name, width)
		}
	}
	return test, nil
}

// required lists the columns that a test file must have too. Some may be absent.
func (l *layout) required(withGradients bool) []int {
	columns := []int{l.outcome}
	for _, f := range l.features {
		columns = append(columns, f.column)
		if withGradients {
			columns = append(columns, f.gradient)
		}
	}
	return columns
}

func (l *layout) hasGradients() bool {
	return slices.ContainsFunc(l.features, func(f feature) bool { return f.gradient != absent })
}

// header returns the file's names for what is stored.
func (l *layout) header() (h dataset.Header) {
	for _, f := range l.features {
		h.Features = append(h.Features, f.name)
		if f.gradient == absent {
			continue
		}
		gradient := l.file.Columns[f.gradient].Name
		for _, input := range f.inputNames() {
			h.Gradients = append(h.Gradients, registry.Named[string]{Name: input, Value: gradient})
		}
	}
	if l.id != absent {
		h.ID = l.file.Columns[l.id].Name
	}
	return h
}

// inputNames names each number that is stored for a row.
func (l *layout) inputNames() (names []string) {
	for _, f := range l.features {
		names = append(names, f.inputNames()...)
	}
	return names
}

func (f feature) inputNames() []string {
	if f.width == 1 {
		return []string{f.name}
	}
	names := make([]string, f.width)
	for k := range names {
		names[k] = fmt.Sprintf("%s[%d]", f.name, k)
	}
	return names
}

// inputColumns returns the file's column behind each number that is stored for a row.
func (l *layout) inputColumns() (columns []int) {
	for _, f := range l.features {
		columns = append(columns, slices.Repeat([]int{f.column}, f.width)...)
	}
	return columns
}
