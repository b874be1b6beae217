package bound

import (
	"cmp"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/ntk"
	"github.com/boundlab/boundlab/stages/solver"
)

type matrix = linalg.Matrix[float64]

// NTKCaoGu computes the bound of Cao and Gu (2019).
var NTKCaoGu = registry.Define(registry.About{
	Section: registry.Bounds, Name: "ntk_cao_gu", Standing: registry.Estimate,
	Doc:     "The leading term L·√(yᵀΘ⁻¹y/n) of Cao and Gu's (2019) bound on the test error. Repeated rows count once, and if their labels conflict there is no bound.",
	Assumes: "It is for two classes and a very wide network, and leaves out constants and logarithms. It changes with the scale of the inputs.",
	Example: "run: flow",
}, caoGuParams{}, func(job *registry.Job, p *caoGuParams) ([]boundRow, error) {
	return p.invert(job, func(t *solver.Training, x matrix, y []float64) (float64, error) {
		return ntk.CaoGu(job.For, *t.MLP, x, y)
	})
})

// NTKArora computes the bound of Arora et al. (2019).
var NTKArora = registry.Define(registry.About{
	Section: registry.Bounds, Name: "ntk_arora", Standing: registry.Estimate,
	Doc:     "The leading term √(2·yᵀH⁻¹y/n) of the bound of Arora et al. (2019). It depends on the data alone; rows that point the same way count once, and if their labels conflict there is no bound.",
	Assumes: "It is for two classes, and for a very wide two-layer ReLU network on inputs of length 1, whatever the run's model is.",
	Example: "run: flow",
}, twoClassParams{}, func(job *registry.Job, p *twoClassParams) ([]boundRow, error) {
	return p.invert(job, func(_ *solver.Training, x matrix, y []float64) (float64, error) {
		return ntk.Arora(job.For, x, y)
	})
})

func requireNTK(f solver.Facts) error {
	if f.MLP != nil && f.MLP.Parameterization != "ntk" {
		return f.Refuse("needs parameterization: ntk to have a limit at infinite width")
	}
	return f.RequireMLP()
}

func kernelInputs(job *registry.Job, t *solver.Training) (matrix, error) {
	if err := job.Reserve(ntk.Bytes(t.Train.Len(), t.Train.Inputs.Width), "n"); err != nil {
		return matrix{}, err
	}
	return data.Matrix[float64](job.For, t.Train, 1), nil
}

type twoClassParams struct{ onRun }

func (p *twoClassParams) Check() error {
	f := p.facts()
	return cmp.Or(p.onRun.Check(), f.RequireMLP(), requireTwoClasses(f, f.Data.Classes, f.Data.Numbers || f.Data.Classes > 0))
}

type caoGuParams struct{ twoClassParams }

func (p *caoGuParams) Check() error { return cmp.Or(requireNTK(p.facts()), p.twoClassParams.Check()) }

// invert computes a bound that inverts a kernel, from the training rows and their labels as ±1.
func (p *twoClassParams) invert(job *registry.Job, bound func(t *solver.Training, x matrix, y []float64) (float64, error)) ([]boundRow, error) {
	t, err := p.open(job)
	if err != nil {
		return nil, err
	}
	if err := requireTwoClasses(p.facts(), len(t.Classes), true); err != nil {
		return nil, err
	}
	x, err := kernelInputs(job, t)
	if err != nil {
		return nil, err
	}
	y := make([]float64, x.Rows)
	for i := range y {
		y[i] = t.Train.Sign(i)
	}
	value, err := bound(t, x, y)
	return []boundRow{{&value}}, t.Advise(err)
}
