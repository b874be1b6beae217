package bound

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/ntk"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/solver"
)

type matrix = linalg.Matrix[float64]

// NTKCaoGu computes the bound of Cao and Gu (2019).
var NTKCaoGu = define(registry.About{
	Name: "ntk_cao_gu", Standing: registry.Estimate,
	Doc: "The leading term L·√(yᵀΘ⁻¹y/n) of Cao and Gu's (2019) bound on the test error. " +
		"Repeated rows count once, and if their labels conflict there is no bound.",
	Assumes: "It is for two classes and a very wide network, and leaves out constants and logarithms. " +
		"It changes with the scale of the inputs.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.Limit},
}, twoClassParams{}, func(job *registry.Job, _ *twoClassParams, t *solver.Training) ([]boundRow, error) {
	return invert(job, t, func(x matrix, y []float64) (float64, error) {
		return ntk.CaoGu(job.For, *t.Limit, x, y)
	})
})

// NTKArora computes the bound of Arora et al. (2019).
var NTKArora = define(registry.About{
	Name: "ntk_arora", Standing: registry.Estimate,
	Doc: "The leading term √(2·yᵀH⁻¹y/n) of the bound of Arora et al. (2019). It depends on the data alone; " +
		"rows that point the same way count once, and if their labels conflict there is no bound.",
	Assumes: "It is for two classes, and for a very wide two-layer ReLU network on inputs of " +
		"length 1, whatever the run's model is.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.Weights},
}, twoClassParams{}, func(job *registry.Job, _ *twoClassParams, t *solver.Training) ([]boundRow, error) {
	return invert(job, t, func(x matrix, y []float64) (float64, error) {
		return ntk.Arora(job.For, x, y)
	})
})

// kernelInputs returns the training rows, once the memory for their kernel is reserved.
func kernelInputs(job *registry.Job, t *solver.Training) (matrix, error) {
	if err := job.Reserve(ntk.Bytes(t.Train.Len(), t.Train.Inputs.Width), "n"); err != nil {
		return matrix{}, err
	}
	return data.Matrix[float64](job.For, t.Train, 1), nil
}

type twoClassParams struct{ onRun }

func (*twoClassParams) assume(f solver.Facts) error {
	switch {
	case f.Data.Numbers:
		return f.Refuse("predicts numbers, and this bound is for two classes")
	case f.Data.Classes > 2:
		return f.Refuse("has %d classes, and this bound is for two", f.Data.Classes)
	}
	return nil
}

// invert computes a bound that inverts a kernel, from the training rows and their labels as ±1.
func invert(
	job *registry.Job, t *solver.Training, bound func(x matrix, y []float64) (float64, error),
) ([]boundRow, error) {
	x, err := kernelInputs(job, t)
	if err != nil {
		return nil, err
	}
	y := make([]float64, x.Rows)
	for i := range y {
		y[i] = t.Train.Sign(i)
	}
	value, err := bound(x, y)
	return []boundRow{{&value}}, t.Advise(err)
}
