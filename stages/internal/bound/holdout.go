package bound

import (
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/certificate"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/solver"
)

// Holdout computes the bound of Clopper and Pearson (1934).
var Holdout = define(registry.About{
	Name: "holdout", Standing: registry.Guarantee, Quick: true,
	Doc: "A bound on the error from the test rows (Clopper and Pearson, 1934). " +
		"With k errors on m rows and K checkpoints, it is the 1 − δ/K quantile of Beta(k + 1, m − k). " +
		"It holds for all the checkpoints at once.",
	Assumes: "The test rows must be independent draws that chose nothing: no setting, seed or time to stop. " +
		"For weights that were trained elsewhere, that is taken on trust. To pick the best of J jobs, give each δ/J.",
	Example: "run: flow, delta: 0.01",
	Asks:    []registry.Ability{model.Outputs, model.OwnScores},
}, holdoutParams{Delta: 0.05}, boundByTestRows)

type holdoutParams struct {
	onRun
	Delta float64 `param:"delta" above:"0" below:"1" doc:"The chance that the bound fails at some checkpoint."`
}

func (p *holdoutParams) assume(f solver.Facts) error {
	if f.Data.Numbers {
		return f.Refuse("predicts numbers, and this bound counts errors in classes")
	}
	return nil
}

type holdoutRow struct {
	solver.Time
	Errors *int     `column:"errors" noise:"2" doc:"Test rows in the wrong class."`
	NTest  int      `column:"n_test" doc:"Test rows."`
	Bound  *float64 `column:"error_bound" noise:"0.005" doc:"A bound on the chance that a new row is put in the wrong class."`
}

func boundByTestRows(_ *registry.Job, p *holdoutParams, t *solver.Training) (rows []holdoutRow, err error) {
	if err := requireHeldOutRows(t); err != nil {
		return nil, err
	}
	m := t.Test.Len()
	deltaEach := p.Delta / float64(len(t.Schedule.Checkpoints))
	for checkpoint, time := range t.Schedule.Checkpoints {
		row := holdoutRow{Time: solver.Time{T: time}, NTest: m}
		if t.HasWeights() {
			errorRate := t.Scores.Test[checkpoint+1].Error // Scores start at t = 0.
			errors := int(math.Round(errorRate * float64(m)))
			row.Errors = &errors
			row.Bound = new(certificate.ClopperPearson(errors, m, deltaEach))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// requireHeldOutRows refuses test rows that are not independent of each other and of the run.
func requireHeldOutRows(t *solver.Training) error {
	m := t.Test.Len()
	if m == 0 {
		return t.Facts().Refuse("has no test rows: give its table a test file, or train on a sample of it")
	}
	stored := slices.Compact(slices.Sorted(slices.Values(t.Test.Rows)))
	if len(stored) < m {
		return t.Facts().Refuse("is tested on rows that were drawn with replacement, which would count twice")
	}
	if seen := certificate.Leaked(t.Train, t.Test); seen > 0 {
		return t.Facts().Refuse("is tested on its own training rows: %d of its %d test rows are among them", seen, m)
	}
	// An image set stores its test images last, and is standardized by all the others.
	isStandardizedImages := t.Learned && t.Test.Inputs.Pixels != nil
	if isStandardizedImages && stored[0] < slices.Max(t.Train.Rows) {
		return t.Facts().Refuse("is tested on images that helped to standardize its training rows: set normalize: unit")
	}
	return nil
}
