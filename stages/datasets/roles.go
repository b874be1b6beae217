package datasets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Content is a CSV, TSV or Parquet file, and its name for messages.
type Content struct {
	Name  string
	Bytes []byte
}

func (c *Content) open(job *registry.Job, hint string) (sheet, error) {
	if err := job.Reserve(4*int64(len(c.Bytes)), "the size of "+c.Name); err != nil {
		return nil, err
	}
	return openSheet(job, c.Name, c.Bytes, hint)
}

// Rows returns the file's own rows.
func (c *Content) Rows(job *registry.Job) (*results.Table, error) {
	file, err := c.open(job, "")
	if err != nil {
		return nil, err
	}
	return file.table()
}

// Roles are the parameters that say what a file's columns are.
type Roles struct {
	Label     string   `param:"label" doc:"The column of classes."`
	Target    string   `param:"target" doc:"The column of numbers to predict."`
	Gradients []string `param:"gradients" doc:"The columns of the target's derivatives, one for each feature, in the same order."`
	Features  []string `param:"features" doc:"The input columns. Default: all the others, in the file's order."`
}

// Unlabelled reports whether there is nothing to predict.
func (p *Roles) Unlabelled() bool { return p.Label == "" && p.Target == "" }

// Facts returns what the roles tell of the dataset.
func (p *Roles) Facts() dataset.Facts {
	return dataset.Facts{
		Width: len(p.Features), Numbers: p.Target != "", Labels: p.Label != "", NotImages: true,
		Gradients: len(p.Gradients) > 0, NoGradients: len(p.Gradients) == 0, Unlabelled: p.Unlabelled(),
	}
}

// Check implements registry.Checker.
func (p *Roles) Check() error {
	switch {
	case p.Label != "" && p.Target != "":
		return registry.Faultf("target", "give label (classes) or target (numbers), not both")
	case len(p.Gradients) > 0 && p.Target == "":
		return registry.Faultf("gradients", "they need a target")
	case p.Unlabelled() && p.Features != nil:
		return registry.Faultf("features", "they need a label or a target")
	}
	named := slices.Concat([]string{p.Label + p.Target}, p.Gradients, p.Features)
	for i, name := range named {
		if slices.Contains(named[:i], name) {
			return registry.Faultf("features", "the column %q is used twice", name)
		}
	}
	return nil
}

// Read makes a dataset of a file, and of a test file unless that is nil.
func (p *Roles) Read(job *registry.Job, train, test *Content) (*dataset.Dataset, []dataset.Description, error) {
	file, err := train.open(job, p.Label+p.Target)
	if err != nil {
		return nil, nil, err
	}
	d, err := p.start(file)
	if err != nil {
		return nil, nil, err
	}
	if d.Train, err = p.append(d, file, true); err == nil && test != nil {
		if file, err = test.open(job, p.Label+p.Target); err == nil {
			d.Test, err = p.append(d, file, false)
		}
	}
	return d, d.Describe(d.Inputs.Width), err
}

// start chooses the features.
func (p *Roles) start(file sheet) (*dataset.Dataset, error) {
	d := &dataset.Dataset{Inputs: &data.Inputs{}, Features: p.Features}
	if len(d.Features) == 0 {
		others, err := findColumns(file.columns(), append([]string{p.Label + p.Target}, p.Gradients...))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for i, name := range file.columns() {
			if name != "" && !slices.Contains(others, i) {
				d.Features = append(d.Features, name)
			}
		}
	}
	if d.Inputs.Width = len(d.Features); d.Inputs.Width == 0 {
		return nil, fmt.Errorf("%s has no column left to use as a feature", file)
	}
	if len(p.Gradients) > 0 && len(p.Gradients) != len(d.Features) {
		return nil, registry.Faultf("gradients", "there are %d, for %d features (%s)", len(p.Gradients), len(d.Features), strings.Join(d.Features, ", "))
	}
	return d, nil
}

// append adds a file's rows to the dataset. A test file may lack the gradients.
func (p *Roles) append(d *dataset.Dataset, file sheet, training bool) (split dataset.Split, err error) {
	features, err := findColumns(file.columns(), d.Features)
	outcome, lacksOutcome := findColumns(file.columns(), []string{p.Label + p.Target})
	gradients, lacksGradients := findColumns(file.columns(), p.Gradients)
	if !training && !slices.ContainsFunc(p.Gradients, func(name string) bool { return findColumn(file.columns(), name) >= 0 }) {
		lacksGradients = nil
	}
	if err := cmp.Or(lacksOutcome, err, lacksGradients); err != nil {
		return split, fmt.Errorf("%s: %w", file, err)
	}
	if slices.Contains(features, outcome[0]) {
		return split, fmt.Errorf("%s: the column %q is both a feature and what is predicted", file, p.Label+p.Target)
	}
	numeric, textual := [][]int{features, gradients, outcome}, []int(nil)
	if p.Label != "" {
		numeric[2], textual = nil, outcome
	}
	cells, err := file.read(numeric, textual)
	if err != nil {
		return split, err
	}
	first := len(d.Train.Rows)
	if training {
		d.Inputs.Numbers, d.Inputs.Gradients = cells.numbers[0], cells.numbers[1]
	} else {
		d.Inputs.Numbers, d.Inputs.Gradients = append(d.Inputs.Numbers, cells.numbers[0]...), append(d.Inputs.Gradients, cells.numbers[1]...)
	}
	split = dataset.Split{Rows: data.Range(first, first+len(cells.lines)), Targets: cells.numbers[2]}
	if p.Label != "" {
		split.Targets, err = classify(d, cells.texts[0], training, func(row int) string { return place(file, cells.lines[row], outcome[0]) })
	}
	return split, err
}
