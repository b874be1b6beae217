// This program is boundlab with one more model, which has a layer of its own. Copy it into a module of your own.
package main

import (
	"github.com/boundlab/boundlab/experiments"
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner/cli"
	"github.com/boundlab/boundlab/stages"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// quadratic is the activation y = x + a·x², with one weight a.
type quadratic[T linalg.Float] struct{}

func (quadratic[T]) Forward(c *graph.Call[T]) {
	a := c.Weights[0]
	for i, x := range c.X.Data {
		c.Y.Data[i] = x + a*x*x
	}
}

func (quadratic[T]) Backward(c *graph.Call[T]) {
	a, da := c.Weights[0], c.DWeights()
	for i, x := range c.X.Data {
		da[0] += c.DY.Data[i] * x * x
		if c.WantsDX() {
			c.DX.Data[i] = c.DY.Data[i] * (1 + 2*a*x)
		}
	}
}

// Tangent and Curve are needed only for sharpness. They are the derivatives of the two methods above.
func (quadratic[T]) Tangent(c *graph.Call[T]) {
	a, ta := c.Weights[0], c.TWeights[0]
	for i, x := range c.X.Data {
		c.TY.Data[i] = (1+2*a*x)*c.TX.Data[i] + ta*x*x
	}
}

func (quadratic[T]) Curve(c *graph.Call[T]) {
	a, ta, da := c.Weights[0], c.TWeights[0], c.DWeights()
	for i, x := range c.X.Data {
		dy, tx := c.DY.Data[i], c.TX.Data[i]
		da[0] += dy * 2 * x * tx
		c.DX.Data[i] = dy * 2 * (ta*x + a*tx)
	}
}

type params struct {
	Width int `param:"width" min:"1" max:"1e6" doc:"Of the hidden layer."`
	Seed  int `param:"seed" doc:"Chooses the initial weights."`
}

// network is the stage's value. The cache stores its exported fields.
type network struct{ Width, Seed int }

func (n *network) Build(_ *registry.Job, task model.Task) (model.Blueprint, error) {
	g := graph.New(task.Input())
	x := g.Dense("hidden", g.Flatten(g.Input()), n.Width, true)
	x = g.Add("curve", x, graph.Op{
		Float32: quadratic[float32]{}, Float64: quadratic[float64]{},
		Out:            x.Shape,
		Weights:        []graph.Array{graph.Constant("a", []int{1}, 0.1)},
		BackwardReadsX: true,
		Activates:      true,
	})
	x = g.Dense("head", x, task.Outputs, true)
	return model.FromGraph("quadratic", g, x, task, model.Initial{Seed: n.Seed})
}

var kind = registry.DefineValue(registry.About{
	Section: registry.Models,
	Name:    "quadratic",
	Doc:     "One hidden layer, whose activation is a parabola that is learned too.",
	Example: "width: 4",
	Gives:   model.Gives(registry.Gives{model.Kernels: "", model.Hessian: "", model.OneMode: "", model.OwnScores: ""}),
}, params{Width: 16}, func(_ *registry.Job, p *params) (*network, []struct{}, error) {
	return &network{p.Width, p.Seed}, nil, nil
})

func main() { cli.Program{Stages: stages.All().With(kind), Experiments: experiments.Files}.Main() }
