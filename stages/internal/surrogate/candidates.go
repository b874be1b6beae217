package surrogate

import (
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/datasets"
	"github.com/boundlab/boundlab/stages/internal/numeric/gp"
)

// candidates reads the rows to predict, if any. It comes before the fit, so that a mistake in them costs no time.
func (p *params) candidates(job *registry.Job, d *dataset.Data, names []string, train matrix) (split, error) {
	if p.Predict == nil {
		return newSplit(job, "predict", d.Train.Slice(0, 0)), nil
	}
	content, err := p.Predict.Read()
	if err != nil {
		return split{}, err
	}
	columns := d.Header.Features
	if columns == nil {
		columns = names
	}
	file := &datasets.Content{Name: p.Predict.Path, Bytes: content}
	examples, place, err := datasets.ReadUnlabelled(job, file, d, columns)
	if err != nil {
		return split{}, err
	}
	candidates := newSplit(job, "predict", examples)
	candidates.truth = matrix{}

	// The fit knows nothing of an input that never varied, and its error bars could not say so.
	trained, asked := train.T().Clone(), candidates.x.T().Clone()
	for m, name := range names {
		constant := trained.Row(m)[0]
		differs := func(x float64) bool { return gp.Varies(x, constant) }
		row := slices.IndexFunc(asked.Row(m), differs)
		if row >= 0 && !slices.ContainsFunc(trained.Row(m), differs) {
			return split{}, fmt.Errorf("%s: %q is %g here and %g in every training row, so nothing shows what it does: "+
				"add rows that vary it or, if it has no effect, name it in the dataset's ignore",
				place(row), name, asked.Row(m)[row], constant)
		}
	}
	return candidates, nil
}
