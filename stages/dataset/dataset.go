// Package dataset holds the value that every dataset stage gives. The stages themselves are in package datasets:
// a solver's key holds the code of all that it imports, and a change to a reader should retrain nothing.
package dataset

import (
	"cmp"
	"math/rand/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// A Dataset is the value of every dataset stage. Use it through Open.
type Dataset struct {
	Inputs      *data.Inputs // nil in a sample, which stores only row numbers
	Train, Test Split
	Classes     []string // in sorted order; none if the targets are numbers
	Features    []string // the names of the input columns, if they have any

	Source     registry.Input[*Dataset] // of a sample
	LabelNoise float64
	Generator  *Generator // of a function
}

// Bulk implements registry.Bulky.
func (d *Dataset) Bulk() (any, []any) {
	rest, arrays := *d, []any{&d.Train.Rows, &d.Train.Targets, &d.Test.Rows, &d.Test.Targets}
	rest.Train, rest.Test = Split{}, Split{}
	if in := d.Inputs; in != nil {
		rest.Inputs, arrays = new(*in), append(arrays, &in.Numbers, &in.Gradients, &in.Pixels)
		rest.Inputs.Numbers, rest.Inputs.Gradients, rest.Inputs.Pixels = nil, nil, nil
	}
	return &rest, arrays
}

// A Split is rows of the inputs, and their targets.
type Split struct {
	Rows    []int
	Targets []float64
}

// Data is a dataset ready for use.
type Data struct {
	Train, Test       data.Examples
	Classes, Features []string
	// Pool is the fewest rows that Train was drawn through: its own, or those of a smaller source.
	Pool int
	// Resample draws n examples independently from the population that Train came from.
	Resample func(rng *rand.Rand, n int) data.Examples
}

// Open loads a dataset, and the source of a sample.
func Open(job *registry.Job, input registry.Input[*Dataset]) (*Data, error) {
	d, err := input.Load(job)
	if err != nil {
		return nil, err
	}
	inputs := d.Inputs
	var source *Data
	if d.Source.Digest != "" {
		if source, err = Open(job, d.Source); err != nil {
			return nil, err
		}
		inputs = source.Train.Inputs
	}
	examples := func(s Split) data.Examples {
		return data.Examples{Inputs: inputs, Rows: s.Rows, Targets: s.Targets, Classes: len(d.Classes)}
	}
	opened := &Data{Train: examples(d.Train), Test: examples(d.Test), Classes: d.Classes, Features: d.Features}
	opened.Pool = opened.Train.Len()
	if source != nil {
		opened.Pool = min(opened.Pool, source.Pool)
	}
	population := cmp.Or(source, opened).Train
	opened.Resample = func(rng *rand.Rand, n int) data.Examples {
		if d.Generator != nil {
			return d.Generator.Draw(rng, n, &data.Inputs{})
		}
		drawn := population.Pick(data.WithReplacement(rng, population.Len(), n))
		data.Corrupt(rng, drawn, d.LabelNoise)
		return drawn
	}
	return opened, nil
}

// Description is the row of a dataset.
type Description struct {
	N        int  `column:"n" doc:"Training rows."`
	NTest    int  `column:"n_test" doc:"Test rows."`
	Features int  `column:"features" doc:"Inputs of a row."`
	Classes  *int `column:"classes" doc:"Classes, or NULL if the targets are numbers."`
}

// Describe returns the row of a dataset whose examples have so many inputs.
func (d *Dataset) Describe(width int) []Description {
	row := Description{N: len(d.Train.Rows), NTest: len(d.Test.Rows), Features: width}
	if len(d.Classes) > 0 {
		row.Classes = new(len(d.Classes))
	}
	return []Description{row}
}

// Facts is what a spec alone tells of a dataset. Zero means unknown.
type Facts struct {
	Rows, Classes, Width int
	Planes               int        // of an image
	Shape                data.Shape // of an image, or of a table's rows if it gives one
	Learned              bool       // scales, means or categories come from the rows
	Replace              bool       // the training rows were drawn with replacement, here or in a source
	Pool                 int        // as in Data
	Numbers, Labels      bool
	NotImages            bool
	NoGradients          bool
	Gradients            bool
	Unlabelled           bool
}

// FactsOf returns what is known of a dataset before it runs.
func FactsOf(input registry.Input[*Dataset]) Facts {
	if known, ok := input.Params.(interface{ Facts() Facts }); ok {
		return known.Facts()
	}
	return Facts{}
}

// RequireTargets refuses a table that is only there to be joined.
func RequireTargets(param string, input registry.Input[*Dataset]) error {
	if FactsOf(input).Unlabelled {
		return registry.Faultf(param, "%s has nothing to predict: give it a label or a target", input.Stage)
	}
	return nil
}
