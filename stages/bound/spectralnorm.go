package bound

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/capacity"
)

// SpectralNorm computes the bound of Bartlett, Foster and Telgarsky (2017).
var SpectralNorm = registry.Define(registry.About{
	Section: registry.Bounds, Name: "spectral_norm", Standing: registry.Estimate,
	Doc:     "The spectrally normalized bound of Bartlett et al. (2017). It is Π‖W‖₂·(Σ(‖W‖₂,₁/‖W‖₂)^⅔)^(3/2)·ln(largest width)/√n, on the scaled weights s·W.",
	Assumes: "It leaves out constants, the margin and the size of the inputs, and ignores biases.",
	Example: "run: flow",
}, spectralParams{Norm: "rows"}, func(job *registry.Job, p *spectralParams) ([]timedRow, error) {
	t, err := p.open(job)
	if err != nil {
		return nil, err
	}
	bounds := make([]float64, len(t.Schedule.Checkpoints))
	job.For(len(bounds), func(c int) { bounds[c] = capacity.Spectral(*t.MLP, t.Weights(c+1), p.Norm == "columns", t.Train.Len()) })
	return overTime(t, func(checkpoint int, _ float64) float64 { return bounds[checkpoint] }), nil
})

type spectralParams struct {
	onMLP
	Norm string `param:"norm" enum:"rows,columns" doc:"Whose norms ‖W‖₂,₁ sums. Bartlett et al. sum the output rows'; Table 4 of Chen et al. sums the columns'."`
}
