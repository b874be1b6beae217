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
	named := slices.Concat(p.Ignore, p.Categorical)
	if p.ID != "" {
		named = append(named, p.ID)
	}
	columns, err := file.Find(named...)
	if err != nil {
		return nil, err
	}
	return file.Table(columns[:len(p.Ignore)])
}

// Read makes a dataset of a file, and of a test file unless that is nil.
func (p *Roles) Read(job *registry.Job, train, test *Content) (*dataset.Dataset, []dataset.Description, error) {
	first, err := p.readFile(job, train, p.layOut)
	if err != nil {
		return nil, nil, err
	}
	files := []*fileRows{first}
	if test != nil {
		second, err := p.readFile(job, test, first.in)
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
		chosen := indexClasses(p.Classes)
		rows.keep(func(row int) bool {
			_, ok := chosen[className(rows.labels[row])]
			return ok || rows.lacksOutcome(row)
		})
		if len(rows.lines) == 0 {
			return nil, registry.Faultf("classes", "no row of %s has any of them", file.Name)
		}
	}
	return rows, rows.settleGaps(job, p.Missing)
}

// assemble stores the rows of the training file, and then those of any test file.
func (p *Roles) assemble(files []*fileRows) (d *dataset.Dataset, err error) {
	train := files[0]
	d = &dataset.Dataset{Inputs: &data.Inputs{Width: train.width, Grid: p.shape()}}
	if size := p.shape().Size(); size > 0 && size != train.width {
		return nil, registry.Faultf("shape", "it has %d values, and a row of %s has %d features",
			size, train.file.Name, train.width)
	}
	d.Features, _ = train.inputs()
	d.Header = train.header()
	d.Preparation = dataset.Preparation{Fill: p.Missing == "mean", Standardize: p.Normalize == "standard"}
	if d.Preparation.Categories, err = encodeCategories(files); err != nil {
		return nil, err
	}
	if p.Label != "" {
		if d.Classes, err = classify(files, p.Classes); err != nil {
			return nil, err
		}
	}
	in := d.Inputs
	in.Numbers, in.Gradients, in.IDs = train.numbers, train.gradients, train.ids
	d.Train = dataset.Split{Rows: data.Range(0, len(train.lines)), Targets: train.targets}
	for _, test := range files[1:] {
		if train.ids != nil && test.ids == nil {
			test.ids = make([]string, len(test.lines))
		}
		in.Numbers = append(in.Numbers, test.numbers...)
		in.Gradients = append(in.Gradients, test.gradients...)
		in.IDs = append(in.IDs, test.ids...)
		d.Test = dataset.Split{Rows: data.Range(len(train.lines), in.Len()), Targets: test.targets}
	}
	return d, nil
}
