package bound

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/capacity"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/solver"
)

// SpectralNorm computes the bound of Bartlett, Foster and Telgarsky (2017).
var SpectralNorm = define(registry.About{
	Name: "spectral_norm", Standing: registry.Estimate,
	Doc: "The spectrally normalized bound of Bartlett et al. (2017). It is Π‖W‖₂·(Σ(‖W‖₂,₁/‖W‖₂)^⅔)^(3/2)·ln(largest " +
		"width)/√n, on the scaled weights s·W. A convolution counts as the matrix that it is on its input.",
	Assumes: "It leaves out constants, the margin and the size of the inputs, and ignores biases.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.Weights, model.Chain},
}, spectralParams{Norm: "rows"}, boundBySpectralNorms)

type spectralParams struct {
	onRun
	Norm string `param:"norm" enum:"rows,columns" doc:"Whose norms ‖W‖₂,₁ sums. Bartlett et al. sum the output rows'; Table 4 of Chen et al. sums the columns'."`
}

func boundBySpectralNorms(job *registry.Job, p *spectralParams, t *solver.Training) ([]timedRow, error) {
	return ofWeights(job, t, func(weights []float64) float64 {
		return capacity.Spectral(*t.Chain, weights, p.Norm == "columns", t.Train.Len())
	}), nil
}
