package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// MLP declares a fully connected network.
var MLP = registry.DefineValue(registry.About{
	Section: registry.Models,
	Name:    "mlp",
	Quick:   true,
	Doc: "A fully connected network of layers h = s·W·a + b. " +
		"Its input and output widths come from the solver's data and loss.",
	Example: "hidden: [6], activation: tanh, bias: false",
	Gives: Gives(registry.Gives{
		Chain:       "",
		DenseLayers: "",
		Hessian:     "",
		Kernels:     "",
		OneMode:     "",
		OwnScores:   "",
		Limit:       "with `parameterization: ntk`",
		PlainChain:  "with tanh or relu, and no biases",
		RandomStart: "without `weights`",
	}),
}, mlpParams{Hidden: []int{100}, Activation: nn.Softplus, Sharpness: 10}, declareMLP)

type mlpParams struct {
	Hidden           []int             `param:"hidden" min:"1" max:"1e6" doc:"The widths of the hidden layers. [] is a linear model."`
	Activation       nn.ActivationKind `param:"activation" enum:"softplus,tanh,erf,gelu,relu" doc:"The function between layers."`
	Sharpness        float64           `param:"sharpness" min:"1e-6" max:"1e6" doc:"The β of softplus, ln(1 + e^(βh))/β."`
	Parameterization string            `param:"parameterization" enum:"ntk,standard" default:"\"ntk\"" doc:"ntk: s = 1/√fan-in and W ~ N(0, 1). standard: s = 1 and W ~ N(0, 2/fan-in). With weights it must be given."`
	Bias             bool              `param:"bias" doc:"Give each layer a bias, which starts at 0."`
	Seed             int               `param:"seed" doc:"Chooses the initial weights."`
	Weights          *registry.File    `param:"weights" doc:"Initial weights in place of random ones: a safetensors file of layers.0.weight (out × in), layers.0.bias and so on."`
}

// Check implements registry.Checker. Given weights get no default parameterization, which might scale them wrongly.
func (p *mlpParams) Check() error {
	if p.Weights != nil && p.Parameterization == "" {
		return registry.Faultf("weights", "say how they are scaled: parameterization: standard uses them as they are, "+
			"as PyTorch does, and parameterization: ntk divides each layer's by √fan-in")
	}
	p.Parameterization = cmp.Or(p.Parameterization, "ntk")
	return nil
}

// Lacks implements Lacker.
func (p *mlpParams) Lacks(ability registry.Ability) string {
	switch {
	case ability == Limit && p.Parameterization != "ntk":
		return "has one only with parameterization: ntk"
	case ability == RandomStart && p.Weights != nil:
		return hasGivenWeights
	case ability == PlainChain && p.Bias:
		return "has biases"
	case ability == PlainChain && !contractive(p.architecture()):
		return fmt.Sprint("uses ", p.Activation)
	}
	return ""
}

func (p *mlpParams) architecture() mlp.Architecture {
	return mlp.Architecture{
		Widths:     p.Hidden,
		Activation: nn.Activation{Kind: p.Activation, Sharpness: p.Sharpness},
		NTK:        p.Parameterization == "ntk",
		Bias:       p.Bias,
	}
}

// contractive is nn.Chain's Contractive, for an architecture with the hidden widths only.
func contractive(a mlp.Architecture) bool { return len(a.Widths) == 0 || a.Activation.Contractive() }

type mlpValue struct {
	mlp.Architecture // with the hidden widths only
	Initial
}

type mlpRow struct {
	Hidden           string `column:"hidden" doc:"The hidden widths."`
	Depth            int    `column:"depth" doc:"Weight matrices."`
	Activation       string `column:"activation" doc:"The parameter activation, as the spec gives it."`
	Parameterization string `column:"parameterization" doc:"The parameter parameterization, as the spec gives it."`
	Bias             bool   `column:"bias" doc:"The parameter bias, as the spec gives it."`
}

func declareMLP(_ *registry.Job, p *mlpParams) (*mlpValue, []mlpRow, error) {
	initial, err := NewInitial(p.Seed, p.Weights)
	if err != nil {
		return nil, nil, err
	}
	row := mlpRow{
		Hidden:           strings.ReplaceAll(fmt.Sprint(p.Hidden), " ", ", "),
		Depth:            len(p.Hidden) + 1,
		Activation:       string(p.Activation),
		Parameterization: p.Parameterization,
		Bias:             p.Bias,
	}
	return &mlpValue{p.architecture(), initial}, []mlpRow{row}, nil
}

// Build implements Network.
func (m *mlpValue) Build(_ *registry.Job, task Task) (Blueprint, error) {
	a := m.Architecture
	a.Widths = slices.Concat([]int{task.Width}, m.Widths, []int{task.Outputs})
	afterHidden := slices.Repeat([][]nn.Activation{{a.Activation}}, len(m.Widths))
	b := Blueprint{
		Given:       m.Given != nil,
		Kinked:      a.Activation.Kind == nn.ReLU && a.Depth() > 1,
		Chain:       &nn.Chain{Contractive: contractive(m.Architecture)},
		Activations: append(afterHidden, nil),
	}
	if a.NTK {
		b.Limit = &a
	}
	var scales []float64
	for layer := range a.Depth() {
		in, out := a.Widths[layer], a.Widths[layer+1]
		scale := a.Scale(layer)
		scales = append(scales, scale)
		linear := nn.Linear{Offset: b.Parameters(), Outputs: out, Inputs: in, Scale: scale, Bias: a.Bias}
		b.Chain.Layers = append(b.Chain.Layers, linear)
		name := fmt.Sprint("layers.", layer)
		b.Tensors = append(b.Tensors, nn.Tensor{Name: name + ".weight", Shape: []int{out, in}, Scale: scale})
		if a.Bias {
			b.Tensors = append(b.Tensors, nn.Tensor{Name: name + ".bias", Shape: []int{out}})
		}
	}
	b.Description = map[string]any{
		"use": "mlp", "widths": a.Widths, "activation": a.Activation.Kind,
		"sharpness": a.Activation.Sharpness, "bias": a.Bias, "scales": scales,
	}
	start, err := m.Start("mlp", b.Tensors, a.Draw)
	b.Float32 = func() nn.Network[float32] { return mlp.New[float32](a, task.Loss, start()) }
	b.Float64 = func() nn.Network[float64] { return mlp.New[float64](a, task.Loss, start()) }
	return b, err
}
