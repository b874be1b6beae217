package bound

import (
	"cmp"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/capacity"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// NormConstrained computes Proposition 2 and Theorem 9 of Chen et al. (2023).
var NormConstrained = registry.Define(registry.About{
	Section: registry.Bounds, Name: "norm_constrained", Standing: registry.Estimate,
	Doc: "A bound on the trace of the run's own loss path kernel, from the norms of its weights (Chen et al., 2023, Theorem 9). " +
		"It is ρ²·t·Σ‖x_i‖²·ΠB_j²·Σ s_h²/B_h², where B is the largest ‖s·W‖₂ along the path.",
	Assumes: "It needs one output, no biases, and tanh or relu. B is measured at the ends and midpoints of the solver's steps.",
	Example: "run: flow",
}, normParams{}, boundByNorms)

type normParams struct{ onRun }

func (p *normParams) Check() error {
	f := p.facts()
	switch {
	case f.MLP == nil:
	case f.MLP.Bias:
		return f.Refuse("has biases, and this bound is for networks without")
	case len(f.MLP.Hidden) > 0 && f.MLP.Activation != mlp.Tanh && f.MLP.Activation != mlp.Relu:
		return f.Refuse("uses %s, and this bound needs tanh or relu, which pass through zero with a slope of at most 1", f.MLP.Activation)
	case f.Loss == nn.CrossEntropy:
		return f.Refuse("has several outputs, and this bound is for one: use the logistic or sigmoid loss")
	}
	return cmp.Or(p.onRun.Check(), f.RequireMLP(), requireLipschitz(f))
}

func boundByNorms(job *registry.Job, p *normParams) ([]timedRow, error) {
	t, err := p.open(job)
	if err != nil {
		return nil, err
	}
	bounds, err := solver.Replay(job, t, p, tracesByNorms[float32], tracesByNorms[float64])
	if err != nil {
		return nil, err
	}
	return overTime(t, func(checkpoint int, _ float64) float64 { return bounds[checkpoint] }), nil
}

func tracesByNorms[T linalg.Float](job *registry.Job, t *solver.Training, run train.Run[T], _ *normParams) ([]float64, error) {
	rho, _ := t.Loss.Lipschitz()
	return capacity.TraceBounds(job.For, *t.MLP, run, rho)
}
