package bound

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/lpk"
	"github.com/boundlab/boundlab/stages/internal/numeric/ntk"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// InfiniteWidth computes Equation 4 of Chen et al. (2023).
var InfiniteWidth = define(registry.About{
	Name: "infinite_width", Standing: registry.Estimate,
	Doc: "The limit of u1 for an infinitely wide network (Chen et al., 2023, Equation 4). " +
		"It is ρ·b·√t·√(Σ|Θ_ij|)/n, for the analytic tangent kernel Θ and the loss's Lipschitz constant ρ.",
	Assumes: "It holds where the tangent kernel stays constant, which a finite network only approaches. " +
		"b comes from the run alone.",
	Example: "run: flow",
	Asks:    []registry.Ability{model.Limit, solver.Path, solver.GradientPath, solver.AllRows},
}, infiniteWidthParams{}, boundInfiniteWidth)

type infiniteWidthParams struct{ onRun }

func (*infiniteWidthParams) assume(f solver.Facts) error { return requireLipschitz(f) }

func boundInfiniteWidth(job *registry.Job, _ *infiniteWidthParams, t *solver.Training) ([]timedRow, error) {
	if t.Startless {
		return noBound(t), nil
	}
	x, err := kernelInputs(job, t)
	if err != nil {
		return nil, err
	}
	probe := lpk.Probe{Rows: t.Train.Slice(0, 1)} // Only the energy is wanted, which no probe has a part in.
	terms, err := solver.Replay(job, t, probe, geneTerms[float32], geneTerms[float64])
	if err != nil {
		return nil, err
	}
	rho, _ := t.Loss.Lipschitz()
	theta, _ := ntk.Kernel(job.For, *t.Limit, x)
	mass := floats.Norm(theta.Data, 1) // Σ|Θ_ij|
	if !train.Finite(mass) {
		return nil, t.Advise(t.Schedule.Diverged(0))
	}
	return overTime(t, func(checkpoint int, time float64) float64 {
		bSquared := terms[checkpoint].Energy
		return rho * math.Sqrt(bSquared*t.Schedule.Duration(time)*mass) / float64(x.Rows)
	}), nil
}
