package datasets

import (
	"cmp"
	"errors"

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
	case source.Replace || p.Fold == nil: // Copies of a row stay in one fold, so the folds' sizes are not known.
		return 0
	}
	from, to := p.foldEnds(source.Rows)
	return source.Rows - (to - from)
}

func (p *sampleParams) Check() error {
	if err := p.checkFold(); err != nil {
		return err
	}
	source := dataset.FactsOf(p.From)
	return errors.Join(
		dataset.RequireTargets("from", p.From),
		p.checkFoldsFit(source.Rows),
		p.checkDrawFits(p.knownRows(source), source.Numbers),
	)
}

// checkDrawFits takes the rows to draw from, or zero if they are not known yet, and whether the targets are numbers.
func (p *sampleParams) checkDrawFits(rows int, numbers bool) error {
	whose := "source's"
	if p.Folds != nil {
		whose = "other folds'"
	}
	tooMany := p.N != nil && rows > 0 && *p.N > rows
	switch {
	case tooMany && !p.Replace:
		return registry.Faultf("n", "cannot draw %d of the %s %d rows: lower it, or set replace: true", *p.N, whose, rows)
	case p.LabelNoise > 0 && numbers:
		return registry.Faultf("label_noise", "the source's targets are numbers, not classes")
	}
	return nil
}

func drawSample(job *registry.Job, p *sampleParams) (*dataset.Dataset, []dataset.Description, error) {
	source, err := dataset.OpenStored(job, p.From)
	if err != nil {
		return nil, nil, err
	}
	d := &dataset.Dataset{
		Classes: source.Classes, Features: source.Features, Source: p.From, LabelNoise: p.LabelNoise, Replace: p.Replace,
	}
	population, heldOut := allOf(source.Train), allOf(source.Test)
	if p.Folds != nil {
		if population, heldOut, err = p.cutFolds(source.Train); err != nil {
			return nil, nil, err
		}
		d.Population = population.positions
	}
	train, err := p.drawTraining(job, population)
	if err != nil {
		return nil, nil, err
	}
	if heldOut.count() == 0 {
		_, heldOut = partition(source.Train, train.examples().Rows)
	}
	test, err := p.drawTest(heldOut)
	if err != nil {
		return nil, nil, err
	}
	d.Train = p.withNoise(train, trainStream)
	d.Test = p.withNoise(test, testStream)
	if err := listRows(job, d, train, test); err != nil {
		return nil, nil, err
	}
	return described(job, d)
}

// drawnRowBytes covers a drawn row's position, its stored row and its target, and the copies of those.
const drawnRowBytes = 64

func (p *sampleParams) drawTraining(job *registry.Job, population draw) (draw, error) {
	size := population.count()
	n := *cmp.Or(p.N, &size)
	if err := p.checkDrawFits(size, population.from.Classes == 0); err != nil {
		return draw{}, err
	}
	if err := job.Reserve(drawnRowBytes*int64(n), "n"); err != nil {
		return draw{}, err
	}
	rng := data.Random("sample", p.Seed, 0)
	if p.Replace {
		return population.pick(data.WithReplacement(rng, size, n)), nil
	}
	return population.pick(rng.Perm(size)[:n]), nil
}

func (p *sampleParams) drawTest(heldOut draw) (draw, error) {
	if p.NTest == nil {
		return heldOut, nil
	}
	size := heldOut.count()
	if *p.NTest > size {
		return draw{}, registry.Faultf("n_test", "only %d rows are left to test on, not %d", size, *p.NTest)
	}
	rng := data.Random("sample test", p.Seed, 0)
	return heldOut.pick(rng.Perm(size)[:*p.NTest]), nil
}

// withNoise returns a split whose labels have noise from the given stream.
func (p *sampleParams) withNoise(d draw, stream int) dataset.Split {
	examples := d.examples()
	data.Corrupt(data.Random("sample noise", p.Seed, stream), examples, p.LabelNoise)
	return splitOf(examples)
}
