package datasets

import (
	"cmp"
	"errors"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Sample draws a training set from another dataset.
var Sample = registry.DefineValue(registry.About{
	Section: registry.Datasets, Name: "sample", Quick: true,
	Doc: "A random training set from another dataset, perhaps with noisy labels. It is tested on the source's test rows, " +
		"or else on the rows that it did not draw. The source is the population that resamples come from.",
	Example: "from: points, n: 8, label_noise: 0.2",
}, sampleParams{}, drawSample)

type sampleParams struct {
	From       registry.Input[*dataset.Dataset] `param:"from,required" doc:"The dataset to draw from."`
	N          *int                             `param:"n" min:"1" max:"1e8" doc:"Training rows. Default: as many as the source has."`
	NTest      *int                             `param:"n_test" min:"0" doc:"Test rows, drawn at random. Default: all that there are."`
	LabelNoise float64                          `param:"label_noise" min:"0" max:"1" doc:"The chance that a label is redrawn uniformly, in test rows and resamples too."`
	Replace    bool                             `param:"replace" doc:"Draw with replacement."`
	Seed       int                              `param:"seed" doc:"Chooses the rows and the noise."`
}

func (p *sampleParams) Facts() dataset.Facts {
	facts := dataset.FactsOf(p.From)
	facts.Pool = cmp.Or(facts.Pool, facts.Rows)
	if p.N != nil {
		facts.Rows = *p.N
		facts.Pool = min(facts.Pool, *p.N)
	}
	return facts
}

func (p *sampleParams) Check() error {
	source := dataset.FactsOf(p.From)
	return errors.Join(dataset.RequireTargets("from", p.From), p.fits(source.Rows, source.Numbers))
}

func (p *sampleParams) fits(rows int, numbers bool) error {
	switch {
	case p.N != nil && *p.N > rows && rows > 0 && !p.Replace:
		return registry.Faultf("n", "cannot draw %d of the source's %d rows: lower it, or set replace: true", *p.N, rows)
	case p.LabelNoise > 0 && numbers:
		return registry.Faultf("label_noise", "the source's targets are numbers, not classes")
	}
	return nil
}

func drawSample(job *registry.Job, p *sampleParams) (*dataset.Dataset, []dataset.Description, error) {
	source, err := dataset.Open(job, p.From)
	if err != nil {
		return nil, nil, err
	}
	size := source.Train.Len()
	if err := p.fits(size, len(source.Classes) == 0); err != nil {
		return nil, nil, err
	}
	n, rng := *cmp.Or(p.N, &size), data.Random("sample", p.Seed, 0)
	if err := job.Reserve(64*int64(n), "n"); err != nil {
		return nil, nil, err
	}
	var train data.Examples
	if p.Replace {
		train = source.Train.Pick(data.WithReplacement(rng, size, n))
	} else {
		train = source.Train.Pick(rng.Perm(size)[:n])
	}
	test := source.Test
	if test.Len() == 0 {
		test = without(source.Train, train.Rows)
	}
	positions := data.Range(0, test.Len())
	if p.NTest != nil {
		if *p.NTest > test.Len() {
			return nil, nil, registry.Faultf("n_test", "only %d rows are left to test on, not %d", test.Len(), *p.NTest)
		}
		positions = data.Random("sample test", p.Seed, 0).Perm(test.Len())[:*p.NTest]
	}
	test = test.Pick(positions)
	data.Corrupt(data.Random("sample noise", p.Seed, 0), train, p.LabelNoise)
	data.Corrupt(data.Random("sample noise", p.Seed, 1), test, p.LabelNoise)
	d := &dataset.Dataset{
		Train: dataset.Split{Rows: train.Rows, Targets: train.Targets}, Test: dataset.Split{Rows: test.Rows, Targets: test.Targets},
		Classes: source.Classes, Features: source.Features, Source: p.From, LabelNoise: p.LabelNoise,
	}
	return d, d.Describe(train.Inputs.Width), nil
}

func without(examples data.Examples, rows []int) data.Examples {
	drawn := make([]bool, slices.Max(examples.Rows)+1)
	for _, row := range rows {
		drawn[row] = true
	}
	return examples.Pick(slices.DeleteFunc(data.Range(0, examples.Len()), func(i int) bool { return drawn[examples.Rows[i]] }))
}
