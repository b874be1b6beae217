package datasets

import (
	"cmp"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/sheet"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Content is a file of rows, and its name for messages.
type Content struct {
	Name  string
	Bytes []byte
}

func (p *Roles) open(job *registry.Job, file *Content, hints sheet.Hints) (*sheet.Sheet, error) {
	hints.Column = cmp.Or(hints.Column, p.ID)
	hints.Text = slices.Concat(hints.Text, p.Categorical, []string{p.ID})
	return sheet.Open(job, file.Name, file.Bytes, hints)
}

// Rows returns a file's own rows, less the ignored columns. Its id and its categorical columns are text.
func (p *Roles) Rows(job *registry.Job, content *Content, hints sheet.Hints) (*results.Table, error) {
	file, err := p.open(job, content, hints)
	if err != nil {
		return nil, err
	}
	ignored, err := file.Find(p.Ignore...)
	if err != nil {
		return nil, err
	}
	if _, err := file.Find(slices.Concat(p.Categorical, ifGiven(p.ID))...); err != nil {
		return nil, err
	}
	return file.Table(ignored)
}

// Read makes a dataset of a file, and of a test file unless that is nil.
func (p *Roles) Read(job *registry.Job, train, test *Content) (*dataset.Dataset, []dataset.Description, error) {
	first, err := p.readFile(job, train, p.layOut)
	if err != nil {
		return nil, nil, err
	}
	files := []*fileRows{first}
	if test != nil {
		second, err := p.readFile(job, test, first.findIn)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, second)
	}
	d, err := p.assemble(files)
	if err != nil {
		return nil, nil, err
	}
	return described(job, d)
}

// described returns a dataset with its row, as a stage's function does.
func described(job *registry.Job, d *dataset.Dataset) (*dataset.Dataset, []dataset.Description, error) {
	row, err := d.Describe(job)
	return d, row, err
}

// readFile returns the rows of a file that are kept.
func (p *Roles) readFile(
	job *registry.Job, content *Content, layOut func(*sheet.Sheet) (*layout, error),
) (*fileRows, error) {
	file, err := p.open(job, content, sheet.Hints{Column: p.outcome()})
	if err != nil {
		return nil, err
	}
	l, err := layOut(file)
	if err != nil {
		return nil, err
	}
	rows, err := p.readRows(l)
	if err != nil {
		return nil, err
	}
	if p.Classes != nil {
		if err := rows.keepClasses(p.Classes); err != nil {
			return nil, err
		}
	}
	return rows, rows.settleGaps(job, p.Missing)
}

// assemble makes a dataset of the training file, which comes first, and of any test file.
func (p *Roles) assemble(files []*fileRows) (d *dataset.Dataset, err error) {
	train := files[0]
	shape := p.shape()
	if shape.Size() > 0 && shape.Size() != train.width {
		return nil, registry.Faultf("shape", "it has %d values, and a row of %s has %d features",
			shape.Size(), train.file.Name, train.width)
	}
	d = &dataset.Dataset{
		Inputs:      &data.Inputs{Width: train.width, Grid: shape},
		Features:    train.inputNames(),
		Header:      train.header(),
		Preparation: dataset.Preparation{Fill: p.fillsGaps(), Standardize: p.standardizes()},
	}
	if d.Preparation.Categories, err = encodeCategories(files); err != nil {
		return nil, err
	}
	if p.Label != "" {
		if d.Classes, err = encodeLabels(files, p.Classes); err != nil {
			return nil, err
		}
	}
	d.Inputs.Numbers = train.numbers
	d.Inputs.Gradients = train.gradients
	d.Inputs.IDs = train.ids
	d.Train = dataset.Split{Rows: data.Range(0, train.count()), Targets: train.targets}
	for _, test := range files[1:] {
		d.Test = test.appendTo(d.Inputs)
	}
	return d, nil
}

// appendTo stores a test file's rows after the training ones.
func (r *fileRows) appendTo(inputs *data.Inputs) dataset.Split {
	first := inputs.Len()
	ids := r.ids
	if inputs.IDs != nil && ids == nil {
		ids = make([]string, r.count())
	}
	inputs.Numbers = append(inputs.Numbers, r.numbers...)
	inputs.Gradients = append(inputs.Gradients, r.gradients...)
	inputs.IDs = append(inputs.IDs, ids...)
	return dataset.Split{Rows: data.Range(first, inputs.Len()), Targets: r.targets}
}
