package bound

import (
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/solver"
)

// Stability computes Theorem 8 of Chen et al. (2023).
var Stability = define(registry.About{
	Name: "stability", Standing: registry.Estimate, Quick: true,
	Doc: "A bound on the Rademacher complexity from the stability of training (Chen et al., 2023, Theorem 8). " +
		"It is (2·L²·t + c·L·β·t²)·√(2·ln(2n/δ)/n).",
	Assumes: "L, β and c are taken as given, not measured. It covers a share 1 − δ of the training sets.",
	Example: "run: flow, lipschitz: 1, smoothness: 0.5",
	Asks:    []registry.Ability{solver.Retraining, solver.GradientPath},
}, stabilityParams{C: 1, Delta: 0.05}, boundByStability)

type stabilityParams struct {
	onRun
	Lipschitz  float64 `param:"lipschitz,required" min:"0" doc:"L, the loss's Lipschitz constant in the weights."`
	Smoothness float64 `param:"smoothness,required" min:"0" doc:"β, the Lipschitz constant of its gradient."`
	C          float64 `param:"c" min:"0" doc:"The stability constant: changing one row moves the weights by at most c·t/n."`
	Delta      float64 `param:"delta" above:"0" below:"1" doc:"The share of training sets that is left out."`
}

func boundByStability(_ *registry.Job, p *stabilityParams, t *solver.Training) ([]timedRow, error) {
	n := float64(t.Train.Len())
	l := p.Lipschitz
	concentration := math.Sqrt(2 * math.Log(2*n/p.Delta) / n)
	return overTime(t, func(_ int, time float64) float64 {
		duration := t.Schedule.Duration(time)
		return (2*l*l*duration + p.C*l*p.Smoothness*duration*duration) * concentration
	}), nil
}
