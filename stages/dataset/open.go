package dataset

import (
	"math/rand/v2"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Data is a dataset ready for use.
type Data struct {
	Train, Test data.Examples
	Classes     []string
	// Features names the inputs, if they have names. A category's are COLUMN=CATEGORY.
	Features []string
	Header   Header
	// Pool is the fewest rows that Train was drawn through: its own, or those of a smaller source.
	Pool int
	// Learned says that scales, means or categories come from the rows.
	Learned bool
	// Replace says that Train, or a sample that it comes from, was drawn with replacement.
	Replace bool
	// Resample draws n examples independently from the population that Train came from.
	Resample func(rng *rand.Rand, n int) data.Examples

	// These describe the rows as they are stored, before anything is learned.
	stored      *data.Inputs
	columns     []string
	preparation Preparation
}

// Open loads a dataset, and the source of a sample.
func Open(job *registry.Job, input registry.Input[*Dataset]) (*Data, error) {
	d, err := input.Load(job)
	if err != nil {
		return nil, err
	}
	return d.Open(job)
}

// OpenUnscaled is Open with the numbers left in the file's units, for a stage that scales them itself.
func OpenUnscaled(job *registry.Job, input registry.Input[*Dataset]) (*Data, error) {
	opened, err := OpenStored(job, input)
	if err != nil {
		return nil, err
	}
	opened.preparation.Standardize = false
	return opened, opened.learn()
}

// OpenStored is Open without anything learned from the rows, for a stage that only chooses among them.
func OpenStored(job *registry.Job, input registry.Input[*Dataset]) (*Data, error) {
	d, err := input.Load(job)
	if err != nil {
		return nil, err
	}
	return d.Stored(job)
}

// Open learns what the dataset's table asks for from its training rows, and reads all its examples through that.
func (d *Dataset) Open(job *registry.Job) (*Data, error) {
	opened, err := d.Stored(job)
	if err != nil {
		return nil, err
	}
	return opened, opened.learn()
}

// Stored is Open without the learning.
func (d *Dataset) Stored(job *registry.Job) (*Data, error) {
	opened := &Data{
		Classes:     d.Classes,
		Features:    d.Features,
		Header:      d.Header,
		Pool:        len(d.Train.Rows),
		Learned:     d.Learned || d.Preparation.learns(),
		Replace:     d.Replace,
		stored:      d.Inputs,
		columns:     d.Features,
		preparation: d.Preparation,
	}
	population := opened.examples(d.Train)
	if d.isSample() {
		source, err := OpenStored(job, d.Source)
		if err != nil {
			return nil, err
		}
		opened.inherit(source)
		population = source.Train
	}
	if d.Population != nil {
		population = population.Pick(d.Population)
		opened.Pool = min(opened.Pool, population.Len())
	}
	opened.Train = opened.examples(d.Train)
	opened.Test = opened.examples(d.Test)
	opened.Resample = func(rng *rand.Rand, n int) data.Examples { return d.resample(rng, n, population) }
	return opened, nil
}

func (d *Dataset) isSample() bool { return d.Source.Digest != "" }

// resample draws new points of a function, or else rows of the population with the sample's label noise.
func (d *Dataset) resample(rng *rand.Rand, n int, population data.Examples) data.Examples {
	if d.Generator != nil {
		return d.Generator.Draw(rng, n, &data.Inputs{})
	}
	drawn := population.Pick(data.WithReplacement(rng, population.Len(), n))
	data.Corrupt(rng, drawn, d.LabelNoise)
	return drawn
}

// inherit gives a sample what it does not store itself.
func (d *Data) inherit(source *Data) {
	d.stored = source.stored
	d.preparation = source.preparation
	d.Header = source.Header
	d.Learned = source.Learned
	d.Pool = min(d.Pool, source.Pool)
	d.Replace = d.Replace || source.Replace
}

func (d *Data) examples(split Split) data.Examples {
	return data.Examples{Inputs: d.stored, Rows: split.Rows, Targets: split.Targets, Classes: len(d.Classes)}
}

// learn makes all the examples, resamples included, read through the encoding that the training rows decide.
func (d *Data) learn() error {
	if !d.preparation.learns() {
		return nil
	}
	encoding, names, err := d.preparation.learn(d.Train, d.columns)
	if err != nil {
		return err
	}
	encoded := d.stored.Encoded(encoding)
	d.Features = names
	d.Train.Inputs = encoded
	d.Test.Inputs = encoded
	resampleStored := d.Resample
	d.Resample = func(rng *rand.Rand, n int) data.Examples {
		drawn := resampleStored(rng, n)
		drawn.Inputs = encoded
		return drawn
	}
	return nil
}

// Categorical lists the features that are categories.
func (d *Data) Categorical() (names []string) {
	for column, name := range d.columns {
		if d.preparation.categoriesOf(column) != nil {
			names = append(names, name)
		}
	}
	return names
}

// FillsGaps reports whether an empty cell reads as its column's mean.
func (d *Data) FillsGaps() bool { return d.preparation.Fill }
