// Package dataset holds the value that every dataset stage gives. The stages themselves are in package datasets:
// a solver's key holds the code of all that it imports, and a change to a reader should retrain nothing.
//
// Start at Open, which turns a stored Dataset into the Data that a solver reads. Facts is what a check can know of it.
package dataset

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// A Dataset is the value of every dataset stage. Use it through Open.
type Dataset struct {
	Inputs      *data.Inputs // nil in a sample, which stores only row numbers
	Train, Test Split
	Classes     []string // in sorted order; none if the targets are numbers
	Features    []string // the names of the stored columns, if they have any
	Header      Header
	Preparation Preparation
	// Learned says that the stored inputs themselves hold something learned from the rows, as standardized images do.
	Learned bool

	// A sample has the next four. Resamples repeat its noise.
	Source registry.Input[*Dataset]
	// Population holds the positions, among the source's training rows, that a fold's resamples come from.
	Population []int
	LabelNoise float64
	Replace    bool

	Generator *Generator // of a function
}

// A Header says how a table's file names what is stored, so that messages and further files can use those names.
type Header struct {
	// Features holds the file's input columns. One of lists stands for several stored columns.
	Features []string
	// Gradients pairs each stored column that has derivatives with the file's column of them.
	Gradients []registry.Named[string]
	ID        string
}

// Bulk implements registry.Bulky.
func (d *Dataset) Bulk() (any, []any) {
	rest := *d
	rest.Train = Split{}
	rest.Test = Split{}
	rest.Population = nil
	arrays := []any{&d.Train.Rows, &d.Train.Targets, &d.Test.Rows, &d.Test.Targets, &d.Population}
	if d.Inputs == nil {
		return &rest, arrays
	}
	rest.Inputs = new(*d.Inputs)
	rest.Inputs.Numbers = nil
	rest.Inputs.Gradients = nil
	rest.Inputs.Pixels = nil
	return &rest, append(arrays, &d.Inputs.Numbers, &d.Inputs.Gradients, &d.Inputs.Pixels)
}

// A Split is rows of the inputs, and their targets.
type Split struct {
	Rows    []int
	Targets []float64
}

// Description is the row of a dataset.
type Description struct {
	N        int  `column:"n" doc:"Training rows."`
	NTest    int  `column:"n_test" doc:"Test rows."`
	Features int  `column:"features" doc:"Inputs of a row."`
	Classes  *int `column:"classes" doc:"Classes, or NULL if the targets are numbers."`
}

// Describe returns the dataset's row.
func (d *Dataset) Describe(job *registry.Job) ([]Description, error) {
	opened, err := d.Open(job)
	if err != nil {
		return nil, err
	}
	row := Description{N: len(d.Train.Rows), NTest: len(d.Test.Rows), Features: opened.Train.Inputs.Width}
	if len(d.Classes) > 0 {
		row.Classes = new(len(d.Classes))
	}
	return []Description{row}, nil
}
