package datasets

import (
	"maps"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// This file handles the parameter gradients, which is one column, a list of them, or a mapping from features to them.

func (p *Roles) hasGradients() bool { return p.Gradients.One != nil || len(p.Gradients.List) > 0 }

// settleGradients leaves a list, or a mapping to text. YAML may have read a column's name as a number.
func (p *Roles) settleGradients() error {
	if p.Gradients.One == nil {
		return nil
	}
	written, isMapping := (*p.Gradients.One).(map[string]any)
	if !isMapping {
		p.Gradients = registry.Either[any, string]{List: []string{results.Format(*p.Gradients.One)}}
		return nil
	}
	if len(written) == 0 {
		p.Gradients.One = nil
	}
	for _, feature := range slices.Sorted(maps.Keys(written)) {
		switch column := written[feature].(type) {
		case nil, []any, map[string]any:
			return registry.Faultf("gradients", "give the feature %q the name of one column", feature)
		default:
			written[feature] = results.Format(column)
		}
	}
	return nil
}

// derivatives returns the columns of the gradients and, if they are a mapping, the features that they belong to.
func (p *Roles) derivatives() (columns, features []string) {
	if p.Gradients.One == nil {
		return p.Gradients.List, nil
	}
	mapping, _ := (*p.Gradients.One).(map[string]any)
	features = slices.Sorted(maps.Keys(mapping))
	for _, feature := range features {
		columns = append(columns, results.Format(mapping[feature]))
	}
	return columns, features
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
	features, err := l.findFeatures("gradients", names)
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
