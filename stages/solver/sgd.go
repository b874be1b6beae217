package solver

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// GradientDescent takes the steps of PyTorch's SGD.
var GradientDescent = DefineDescent(registry.About{
	Name:    "gradient_descent",
	Doc:     "Steps on all the rows or on batches, as PyTorch's SGD takes them. Give one of steps, epochs and time.",
	Example: "model: net, data: points, loss: logistic, rate: 0.5, steps: 4",
	Gives: registry.Gives{
		Retraining: "", Path: "", AllRows: "without `batch_size`",
		GradientPath: "without momentum, weight decay or augmentation",
	},
}, sgdParams{Descent: DescentDefaults})

type sgdParams struct {
	Descent
	Momentum    float64 `param:"momentum" min:"0" below:"1" doc:"The share of the last step's velocity that is kept."`
	Nesterov    bool    `param:"nesterov" doc:"Use Nesterov's form of momentum."`
	WeightDecay float64 `param:"weight_decay" min:"0" doc:"Add this multiple of the weights to the gradient."`
}

func (p *sgdParams) Optimizer() train.Optimizer {
	return train.SGD{Momentum: p.Momentum, Nesterov: p.Nesterov, WeightDecay: p.WeightDecay}
}

func (p *sgdParams) Check() error {
	if p.Nesterov && p.Momentum == 0 {
		return registry.Faultf("nesterov", "it needs momentum")
	}
	return p.Descent.Check()
}
