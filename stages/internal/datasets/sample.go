package datasets

import (
	"cmp"
	"errors"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// Sample draws a training set from another dataset.
var Sample = registry.DefineValue(registry.About{
	Section: registry.Datasets, Name: "sample", Quick: true,
	Doc: "A random training set from another dataset, perhaps with noisy labels, or one fold of a cross-validation. " +
		"It is tested on the source's test rows, or else on the rows that it did not draw, " +
		"and its resamples come from the whole source. " +
		"With folds it is tested on its fold, and its rows and resamples come from the other folds.",
	Example: "from: points, n: 8, label_noise: 0.2",
	More:    []*results.Table{results.Rows[sampleRow]("rows", nil)},
}, sampleParams{}, drawSample)

type sampleParams struct {
	From       registry.Input[*dataset.Dataset] `param:"from,required" doc:"The dataset to draw from."`
	N          *int                             `param:"n" min:"1" max:"1e8" doc:"Training rows. Default: as many as the source has, or as the other folds have."`
	NTest      *int                             `param:"n_test" min:"0" doc:"Test rows, drawn at random. Default: all that there are."`
	Folds      *int                             `param:"folds" min:"2" doc:"Cut the source's training rows into so many folds, at random. Their sizes differ by one at most."`
	Fold       *int                             `param:"fold" min:"0" doc:"The fold to test on, from 0. The folds of one seed do not overlap."`
	LabelNoise float64                          `param:"label_noise" min:"0" max:"1" doc:"The chance that a label is redrawn uniformly, in test rows and resamples too."`
	Replace    bool                             `param:"replace" doc:"Draw with replacement."`
	Seed       int                              `param:"seed" doc:"Chooses the rows, the folds and the noise."`
}

func (p *sampleParams) Facts() dataset.Facts {
	facts := dataset.FactsOf(p.From)
	facts.Pool = cmp.Or(facts.Pool, facts.Rows)
	if p.Folds != nil {
		facts.Rows = p.knownRows(facts)
		facts.Pool = min(facts.Pool, facts.Rows)
	}
	if p.N != nil {
		facts.Rows = *p.N
		facts.Pool = min(facts.Pool, *p.N)
	}
	facts.Replace = facts.Replace || p.Replace
	return facts
}

// knownRows returns how many rows there are to draw from, or zero if the spec does not tell.
func (p *sampleParams) knownRows(source dataset.Facts) int {
	switch {
	case p.Folds == nil:
		return source.Rows
	case source.Replace || p.Fold == nil: // copies of a row stay in one fold
		return 0
	}
	from, to := p.foldEnds(source.Rows)
	return source.Rows - (to - from)
}

// foldEnds returns the part of so many shuffled rows that is the test fold.
func (p *sampleParams) foldEnds(rows int) (from, to int) {
	size, larger := rows / *p.Folds, rows%*p.Folds
	start := func(fold int) int { return fold*size + min(fold, larger) }
	return start(*p.Fold), start(*p.Fold + 1)
}

func (p *sampleParams) Check() error {
	switch {
	case p.Folds != nil && p.Fold == nil:
		return registry.Faultf("folds", "also give fold, the one to test on: sweep it with {range: %d}", *p.Folds)
	case p.Folds == nil && p.Fold != nil:
		return registry.Faultf("fold", "also give folds, their number")
	case p.Folds != nil && *p.Fold >= *p.Folds:
		return registry.Faultf("fold", "%d folds are numbered from 0 to %d", *p.Folds, *p.Folds-1)
	}
	source := dataset.FactsOf(p.From)
	return errors.Join(dataset.RequireTargets("from", p.From), p.cuts(source.Rows),
		p.fits(p.knownRows(source), source.Numbers))
}

// cuts and fits take zero for a number of rows that is not known yet.
func (p *sampleParams) cuts(rows int) error {
	if p.Folds != nil && rows > 0 && *p.Folds > rows {
		return registry.Faultf("folds", "cannot cut %d rows into %d folds", rows, *p.Folds)
	}
	return nil
}

func (p *sampleParams) fits(rows int, numbers bool) error {
	whose := "source's"
	if p.Folds != nil {
		whose = "other folds'"
	}
	switch {
	case p.N != nil && *p.N > rows && rows > 0 && !p.Replace:
		return registry.Faultf("n", "cannot draw %d of the %s %d rows: lower it, or set replace: true", *p.N, whose, rows)
	case p.LabelNoise > 0 && numbers:
		return registry.Faultf("label_noise", "the source's targets are numbers, not classes")
	}
	return nil
}

// A draw is some examples of a source's split, by their positions in it.
type draw struct {
	from      data.Examples
	positions []int
}

func (d draw) pick(among []int) draw {
	picked := draw{d.from, make([]int, len(among))}
	for i, at := range among {
		picked.positions[i] = d.positions[at]
	}
	return picked
}

// where returns the examples whose stored rows are marked, or those whose rows are not.
func where(examples data.Examples, rows []int, marked bool) draw {
	marks := make([]bool, slices.Max(examples.Rows)+1)
	for _, row := range rows {
		marks[row] = true
	}
	differs := func(at int) bool { return marks[examples.Rows[at]] != marked }
	return draw{examples, slices.DeleteFunc(data.Range(0, examples.Len()), differs)}
}

// cut returns the other folds, and the test fold. It shuffles the stored rows, so that copies of one stay together.
func (p *sampleParams) cut(source data.Examples) (others, fold draw, err error) {
	rows := slices.Compact(slices.Sorted(slices.Values(source.Rows)))
	if err := p.cuts(len(rows)); err != nil {
		return others, fold, err
	}
	data.Random("sample folds", p.Seed, 0).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	from, to := p.foldEnds(len(rows))
	return where(source, rows[from:to], false), where(source, rows[from:to], true), nil
}

func drawSample(job *registry.Job, p *sampleParams) (*dataset.Dataset, []dataset.Description, error) {
	source, err := dataset.OpenStored(job, p.From)
	if err != nil {
		return nil, nil, err
	}
	d := &dataset.Dataset{
		Classes: source.Classes, Features: source.Features, Source: p.From, LabelNoise: p.LabelNoise, Replace: p.Replace,
	}
	population := draw{source.Train, data.Range(0, source.Train.Len())}
	test := draw{source.Test, data.Range(0, source.Test.Len())}
	if p.Folds != nil {
		if population, test, err = p.cut(source.Train); err != nil {
			return nil, nil, err
		}
		d.Population = population.positions
	}
	train, err := p.drawTraining(job, population)
	if err != nil {
		return nil, nil, err
	}
	if len(test.positions) == 0 {
		test = where(source.Train, source.Train.Pick(train.positions).Rows, false)
	}
	if p.NTest != nil {
		left := len(test.positions)
		if *p.NTest > left {
			return nil, nil, registry.Faultf("n_test", "only %d rows are left to test on, not %d", left, *p.NTest)
		}
		test = test.pick(data.Random("sample test", p.Seed, 0).Perm(left)[:*p.NTest])
	}
	d.Train, d.Test = p.withNoise(train, 0), p.withNoise(test, 1)
	if err := listRows(job, d, train, test); err != nil {
		return nil, nil, err
	}
	return described(job, d)
}

func (p *sampleParams) drawTraining(job *registry.Job, population draw) (draw, error) {
	size := len(population.positions)
	n := *cmp.Or(p.N, &size)
	if err := p.fits(size, population.from.Classes == 0); err != nil {
		return draw{}, err
	}
	if err := job.Reserve(64*int64(n), "n"); err != nil {
		return draw{}, err
	}
	rng := data.Random("sample", p.Seed, 0)
	if p.Replace {
		return population.pick(data.WithReplacement(rng, size, n)), nil
	}
	return population.pick(rng.Perm(size)[:n]), nil
}

// withNoise returns a split whose labels have noise from the given stream.
func (p *sampleParams) withNoise(d draw, stream int) dataset.Split {
	examples := d.from.Pick(d.positions)
	data.Corrupt(data.Random("sample noise", p.Seed, stream), examples, p.LabelNoise)
	return dataset.Split{Rows: examples.Rows, Targets: examples.Targets}
}
