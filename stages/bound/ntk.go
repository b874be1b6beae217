package bound

import (
	"cmp"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/ntk"
	"github.com/boundlab/boundlab/stages/solver"
)

// NTKCaoGu computes the bound of Cao and Gu (2019).
var NTKCaoGu = registry.Define(registry.About{
	Section: registry.Bounds, Name: "ntk_cao_gu", Standing: registry.Estimate,
	Doc:     "The leading term L·√(yᵀΘ⁻¹y/n) of Cao and Gu's (2019) bound on the test error. Repeated rows count once, and if their labels conflict there is no bound.",
	Assumes: "It is for two classes and a very wide network, and leaves out constants and logarithms. It changes with the scale of the inputs.",
	Example: "run: flow",
}, caoGuParams{}, func(job *registry.Job, p *caoGuParams) ([]boundRow, error) {
	return p.labelNorm(job, func(t *solver.Training, x linalg.Matrix[float64]) (linalg.Matrix[float64], float64) {
		return ntk.Kernel(job.For, *t.MLP, x), float64(t.MLP.Depth())
	})
})

// NTKArora computes the bound of Arora et al. (2019).
var NTKArora = registry.Define(registry.About{
	Section: registry.Bounds, Name: "ntk_arora", Standing: registry.Estimate,
	Doc:     "The leading term √(2·yᵀH⁻¹y/n) of the bound of Arora et al. (2019). It depends on the data alone; repeated rows count once, and if their labels conflict there is no bound.",
	Assumes: "It is for two classes, and for a very wide two-layer ReLU network on inputs of length 1, whatever the run's model is.",
	Example: "run: flow",
}, twoClassParams{}, func(job *registry.Job, p *twoClassParams) ([]boundRow, error) {
	return p.labelNorm(job, func(_ *solver.Training, x linalg.Matrix[float64]) (linalg.Matrix[float64], float64) {
		return ntk.FirstLayer(job.For, x), math.Sqrt2
	})
})

func requireNTK(f solver.Facts) error {
	if f.MLP != nil && f.MLP.Parameterization != "ntk" {
		return f.Refuse("needs parameterization: ntk to have a limit at infinite width")
	}
	return f.RequireMLP()
}

func kernelInputs(job *registry.Job, t *solver.Training) (linalg.Matrix[float64], error) {
	if err := job.Reserve(ntk.Bytes(t.Train.Len(), t.Train.Inputs.Width), "n"); err != nil {
		return linalg.Matrix[float64]{}, err
	}
	return data.Matrix[float64](job.For, t.Train, 1), nil
}

type twoClassParams struct{ onRun }

func (p *twoClassParams) Check() error {
	f := p.facts()
	return cmp.Or(f.RequireMLP(), requireTwoClasses(f, f.Data.Classes, f.Data.Numbers || f.Data.Classes > 0))
}

type caoGuParams struct{ twoClassParams }

func (p *caoGuParams) Check() error { return cmp.Or(requireNTK(p.facts()), p.twoClassParams.Check()) }

// labelNorm returns factor·√(yᵀK⁻¹y/n).
func (p *twoClassParams) labelNorm(job *registry.Job, kernel func(*solver.Training, linalg.Matrix[float64]) (_ linalg.Matrix[float64], factor float64)) ([]boundRow, error) {
	t, err := solver.Open(job, p.Run)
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
	signs := make([]float64, x.Rows)
	for i := range signs {
		signs[i] = t.Train.Sign(i)
	}
	matrix, factor := kernel(t, x)
	norm, exists, err := ntk.LabelNorm(job.For, matrix, signs)
	if !exists {
		return []boundRow{{}}, err
	}
	return []boundRow{{new(factor * norm / math.Sqrt(float64(x.Rows)))}}, nil
}
