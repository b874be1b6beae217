package datasets

import (
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// This file cuts a sample's source into the folds of a cross-validation.

func (p *sampleParams) checkFold() error {
	switch {
	case p.Folds != nil && p.Fold == nil:
		return registry.Faultf("folds", "also give fold, the one to test on: sweep it with {range: %d}", *p.Folds)
	case p.Folds == nil && p.Fold != nil:
		return registry.Faultf("fold", "also give folds, their number")
	case p.Folds != nil && *p.Fold >= *p.Folds:
		return registry.Faultf("fold", "%d folds are numbered from 0 to %d", *p.Folds, *p.Folds-1)
	}
	return nil
}

// checkFoldsFit takes the source's rows, or zero if they are not known yet.
func (p *sampleParams) checkFoldsFit(rows int) error {
	if p.Folds != nil && rows > 0 && *p.Folds > rows {
		return registry.Faultf("folds", "cannot cut %d rows into %d folds", rows, *p.Folds)
	}
	return nil
}

// foldEnds returns the part of so many shuffled rows that is the test fold. The first folds take the rows left over.
func (p *sampleParams) foldEnds(rows int) (from, to int) {
	folds := *p.Folds
	start := func(fold int) int { return fold*(rows/folds) + min(fold, rows%folds) }
	return start(*p.Fold), start(*p.Fold + 1)
}

// cutFolds returns the other folds, and the test fold. It shuffles stored rows, so that copies of one stay together.
func (p *sampleParams) cutFolds(source data.Examples) (others, fold draw, err error) {
	rows := slices.Compact(slices.Sorted(slices.Values(source.Rows)))
	if err := p.checkFoldsFit(len(rows)); err != nil {
		return draw{}, draw{}, err
	}
	swap := func(i, j int) { rows[i], rows[j] = rows[j], rows[i] }
	data.Random("sample folds", p.Seed, 0).Shuffle(len(rows), swap)
	from, to := p.foldEnds(len(rows))
	fold, others = partition(source, rows[from:to])
	return others, fold, nil
}
