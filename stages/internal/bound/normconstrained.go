package bound

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/capacity"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// NormConstrained computes Proposition 2 and Theorem 9 of Chen et al. (2023).
var NormConstrained = define(registry.About{
	Name: "norm_constrained", Standing: registry.Estimate,
	Doc: "A bound on the trace of the run's own loss path kernel, from the norms of its weights (Chen et al., 2023, " +
		"Theorem 9). It is ρ²·t·Σ‖x_i‖²·ΠB_j²·Σ s_h²/B_h², where B is the largest ‖s·W‖₂ along the path.",
	Assumes: "It is for one output. B is measured at the ends and midpoints of the solver's steps.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.PlainChain, solver.Path},
}, normParams{}, boundByNorms)

type normParams struct{ onRun }

func (*normParams) assume(f solver.Facts) error {
	if f.Loss == nn.CrossEntropy {
		return f.Refuse("has several outputs, and this bound is for one: use the logistic or sigmoid loss")
	}
	return requireLipschitz(f)
}

func boundByNorms(job *registry.Job, p *normParams, t *solver.Training) ([]timedRow, error) {
	if t.Startless {
		return noBound(t), nil
	}
	bounds, err := solver.Replay(job, t, p, tracesByNorms[float32], tracesByNorms[float64])
	if err != nil {
		return nil, err
	}
	return overTime(t, func(checkpoint int, _ float64) float64 { return bounds[checkpoint] }), nil
}

func tracesByNorms[T linalg.Float](
	job *registry.Job, t *solver.Training, run train.Run[T], _ *normParams,
) ([]float64, error) {
	rho, _ := t.Loss.Lipschitz()
	return capacity.TraceBounds(job.For, *t.Chain, run, rho)
}
