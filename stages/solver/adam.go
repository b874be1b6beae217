package solver

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// Adam takes the steps of PyTorch's AdamW.
var Adam = DefineDescent(registry.About{
	Name: "adam",
	Doc: "Steps on all the rows or on batches, as PyTorch's AdamW takes them. Give one of steps, epochs and time. " +
		"The loss path kernel describes only steps along the plain gradient, so u1 is NULL.",
	Example: "model: net, data: points, loss: logistic, rate: 0.01, steps: 4",
}, adamParams{Descent: DescentDefaults, Betas: []float64{0.9, 0.999}, Epsilon: 1e-8})

type adamParams struct {
	Descent
	Betas       []float64 `param:"betas" min:"0" below:"1" doc:"The shares that are kept of the running means of the gradient and of its square."`
	Epsilon     float64   `param:"epsilon" min:"1e-30" doc:"Added to the root of the second, before dividing by it."`
	WeightDecay float64   `param:"weight_decay" min:"0" doc:"Each step also shrinks the weights by this share of its rate."`
}

func (p *adamParams) Optimizer() train.Optimizer {
	adam := train.Adam{Epsilon: p.Epsilon, WeightDecay: p.WeightDecay}
	if len(p.Betas) == 2 {
		adam.Beta1, adam.Beta2 = p.Betas[0], p.Betas[1]
	}
	return adam
}

func (p *adamParams) Check() error {
	if len(p.Betas) != 2 {
		return registry.Faultf("betas", "give two, as in [0.9, 0.999]")
	}
	return p.Descent.Check()
}
