package bound

import (
	"cmp"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/capacity"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// VCDimension computes the bound of Bartlett et al. (2019).
var VCDimension = registry.Define(registry.About{
	Section: registry.Bounds, Name: "vc_dimension", Quick: true,
	Doc:     "The VC-dimension bound L·p·ln p/√n, for L weight matrices and p parameters, as Chen et al. (2023) tabulate it.",
	Assumes: "It leaves out constants, and is proved for piecewise-linear activations.",
	Example: "run: flow",
}, onMLP{}, func(job *registry.Job, p *onMLP) ([]boundRow, error) {
	t, err := solver.Open(job, p.Run)
	if err != nil {
		return nil, err
	}
	count := float64(t.Parameters())
	return []boundRow{{new(float64(t.MLP.Depth()) * count * math.Log(count) / math.Sqrt(float64(t.Train.Len())))}}, nil
})

// SpectralNorm computes the bound of Bartlett, Foster and Telgarsky (2017).
var SpectralNorm = registry.Define(registry.About{
	Section: registry.Bounds, Name: "spectral_norm",
	Doc:     "The spectrally normalized bound of Bartlett et al. (2017). It is Π‖W‖₂·(Σ(‖W‖₂,₁/‖W‖₂)^⅔)^(3/2)·ln(largest width)/√n, on the scaled weights s·W.",
	Assumes: "It leaves out constants, the margin and the size of the inputs, and ignores biases.",
	Example: "run: flow",
}, spectralParams{Norm: "rows"}, func(job *registry.Job, p *spectralParams) ([]timedRow, error) {
	t, err := solver.Open(job, p.Run)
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

// NormConstrained computes Proposition 2 and Theorem 9 of Chen et al. (2023).
var NormConstrained = registry.Define(registry.About{
	Section: registry.Bounds, Name: "norm_constrained",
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
	return cmp.Or(f.RequireMLP(), requireLipschitz(f))
}

func boundByNorms(job *registry.Job, p *normParams) ([]timedRow, error) {
	t, err := solver.Open(job, p.Run)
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

// Stability computes Theorem 8 of Chen et al. (2023).
var Stability = registry.Define(registry.About{
	Section: registry.Bounds, Name: "stability", Quick: true,
	Doc:     "A bound on the Rademacher complexity from the stability of training (Chen et al., 2023, Theorem 8). It is (2·L²·t + c·L·β·t²)·√(2·ln(2n/δ)/n).",
	Assumes: "L, β and c are taken as given, not measured. It covers a share 1 − δ of the training sets.",
	Example: "run: flow, lipschitz: 1, smoothness: 0.5",
}, stabilityParams{C: 1, Delta: 0.05}, func(job *registry.Job, p *stabilityParams) ([]timedRow, error) {
	t, err := solver.Open(job, p.Run)
	if err != nil {
		return nil, err
	}
	n, l := float64(t.Train.Len()), p.Lipschitz
	return overTime(t, func(_ int, time float64) float64 {
		return (2*l*l*time + p.C*l*p.Smoothness*time*time) * math.Sqrt(2*math.Log(2*n/p.Delta)/n)
	}), nil
})

type stabilityParams struct {
	onRun
	Lipschitz  float64 `param:"lipschitz,required" min:"0" doc:"L, the loss's Lipschitz constant in the weights."`
	Smoothness float64 `param:"smoothness,required" min:"0" doc:"β, the Lipschitz constant of its gradient."`
	C          float64 `param:"c" min:"0" doc:"The stability constant: changing one row moves the weights by at most c·t/n."`
	Delta      float64 `param:"delta" above:"0" below:"1" doc:"The share of training sets that is left out."`
}

func (p *stabilityParams) Check() error { return p.facts().RequireGradientPath() }
