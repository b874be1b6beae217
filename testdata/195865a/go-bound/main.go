// This program is boundlab with one more bound. Copy it into a module of your own.
package main

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/solver"
)

type params struct {
	Run   registry.Input[*solver.Run] `param:"run,required" doc:"The solver whose weights are measured."`
	Power float64                     `param:"power" min:"1" doc:"The p of the p-norm."`
}

type row struct {
	T     float64 `column:"t,key" doc:"Training time."`
	Bound float64 `column:"bound" doc:"‖w − w₀‖ₚ/√n."`
}

var distance = registry.Define(registry.About{
	Section: registry.Bounds,
	Name:    "distance",
	Doc:     "How far the weights have moved from their start, over √n.",
	Example: "run: flow, power: 1",
}, params{Power: 2}, func(job *registry.Job, p *params) (rows []row, err error) {
	run, err := solver.Open(job, p.Run)
	if err != nil {
		return nil, err
	}
	for i, t := range run.Schedule.Checkpoints {
		moved := floats.Distance(run.Weights(i+1), run.Weights(0), p.Power)
		rows = append(rows, row{t, moved / math.Sqrt(float64(run.Train.Len()))})
	}
	return rows, nil
})

func main() { cli.Program{Stages: stages.All().With(distance), Experiments: experiments.Files}.Main() }
