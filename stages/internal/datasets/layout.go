package datasets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/sheet"
)

// A layout says which column of a file has which role.
type layout struct {
	file     *sheet.Sheet
	outcome  int // or absent
	id       int // or absent
	features []feature
}

// A feature is one input column of a file.
type feature struct {
	name             string
	column, gradient int // the latter may be absent
	width            int
	categorical      bool
}

const absent = -1

// layOut finds the roles in a training file.
func (p *Roles) layOut(file *sheet.Sheet) (*layout, error) {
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
	l := &layout{file: file, outcome: file.Lookup(p.outcome()), id: file.Lookup(p.ID)}
	for _, name := range p.Features {
		l.features = append(l.features, feature{name: name, column: file.Lookup(name), gradient: absent})
	}
	for at, column := range file.Columns {
		if len(p.Features) == 0 && column.Name != "" && !column.Index && roles[at] == "" {
			l.features = append(l.features, feature{name: column.Name, column: at, gradient: absent})
		}
	}
	if len(l.features) == 0 {
		return nil, fmt.Errorf("%s has no column left to use as a feature", file.Name)
	}
	categorical, err := l.find("categorical", p.Categorical)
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

// find returns the features that a parameter names.
func (l *layout) find(param string, names []string) (found []*feature, err error) {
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

// pairGradients gives the columns to the named features or, if none are named, to the numeric ones in order.
func (l *layout) pairGradients(columns, names []string) error {
	if len(columns) == 0 {
		return nil
	}
	if names == nil {
		for _, f := range l.features {
			if !f.categorical {
				names = append(names, f.name)
			}
		}
	}
	if len(names) != len(columns) {
		return registry.Faultf("gradients", "there are %d, for %d features (%.200s): "+
			"for some of them only, write {feature: column}",
			len(columns), len(names), strings.Join(names, ", "))
	}
	features, err := l.find("gradients", names)
	if err != nil {
		return err
	}
	for i, f := range features {
		if f.categorical {
			return registry.Faultf("gradients", "%q is categorical, and has no derivative", f.name)
		}
		f.gradient = l.file.Lookup(columns[i])
	}
	return nil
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

// in finds the same columns in a test file, which may lack the id, and all the gradients.
func (l *layout) in(file *sheet.Sheet) (*layout, error) {
	var lacking error
	optional := func(column int) int {
		if column == absent {
			return absent
		}
		return file.Match(l.file.Header, column)
	}
	required := func(column int) int {
		match := optional(column)
		if match == absent && column != absent && lacking == nil {
			lacking = file.Lacks(l.file.Columns[column].Name)
		}
		return match
	}
	gradient := optional
	if slices.ContainsFunc(l.features, func(f feature) bool { return optional(f.gradient) != absent }) {
		gradient = required
	}
	test := &layout{file: file, outcome: required(l.outcome), id: optional(l.id)}
	for _, f := range l.features {
		f.column, f.gradient = required(f.column), gradient(f.gradient)
		test.features = append(test.features, f)
	}
	if lacking != nil {
		return nil, lacking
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

func (l *layout) hasGradients() bool {
	return slices.ContainsFunc(l.features, func(f feature) bool { return f.gradient != absent })
}

// header returns the file's names for what is stored.
func (l *layout) header() (h dataset.Header) {
	names, _ := l.inputs()
	for _, f := range l.features {
		h.Features = append(h.Features, f.name)
		for _, name := range names[:f.width] {
			if f.gradient != absent {
				h.Gradients = append(h.Gradients, registry.Named[string]{Name: name, Value: l.file.Columns[f.gradient].Name})
			}
		}
		names = names[f.width:]
	}
	if l.id != absent {
		h.ID = l.file.Columns[l.id].Name
	}
	return h
}

// inputs returns the name of each number that is stored for a row, and the file's column that it comes from.
func (l *layout) inputs() (names []string, columns []int) {
	for _, f := range l.features {
		for k := range f.width {
			name := f.name
			if f.width > 1 {
				name = fmt.Sprintf("%s[%d]", f.name, k)
			}
			names, columns = append(names, name), append(columns, f.column)
		}
	}
	return names, columns
}
