// This program is boundlab with one more optimizer, Lion (Chen et al., 2023). Copy it into a module of your own.
package main

import (
	"cmp"

	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// lion moves each weight by the rate, against the sign of a blend of its gradient and a running mean of that.
type lion struct {
	Blend  float64 `param:"blend" min:"0" below:"1" doc:"The running mean's share of a step's direction."`
	Memory float64 `param:"memory" min:"0" below:"1" doc:"The share of the running mean that a step keeps."`
}

func (lion) Slots() int                     { return 1 }
func (lion) FollowsGradient() bool          { return false }
func (o lion) Step32(s train.Step[float32]) { step(o, s) }
func (o lion) Step64(s train.Step[float64]) { step(o, s) }

func step[T float32 | float64](o lion, s train.Step[T]) {
	mean := s.Slots[0]
	for i, gradient := range s.Gradient {
		direction := T(o.Blend)*mean[i] + T(1-o.Blend)*gradient
		mean[i] = T(o.Memory)*mean[i] + T(1-o.Memory)*gradient
		s.Next[i] = s.Weights[i] - T(s.Rate)*T(cmp.Compare(direction, 0))
	}
}

type params struct {
	solver.Descent
	lion
}

func (p *params) Optimizer() train.Optimizer { return p.lion }

var lionSolver = solver.DefineDescent(registry.About{
	Name:    "lion",
	Doc:     "Steps of one size for every weight, in the direction of a running mean of its gradient.",
	Example: "model: net, data: points, loss: logistic, rate: 0.01, steps: 10",
}, params{solver.DescentDefaults, lion{Blend: 0.9, Memory: 0.99}})

func main() {
	cli.Program{Stages: stages.All().With(lionSolver), Experiments: experiments.Files}.Main()
}
