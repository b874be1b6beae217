package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/mlp"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// MLP declares a fully connected network.
var MLP = registry.DefineValue(registry.About{
	Section: registry.Models, Name: "mlp", Quick: true,
	Doc:     "A fully connected network of layers h = s·W·a + b. Its input and output widths come from the solver's data and loss.",
	Example: "hidden: [6], activation: tanh, bias: false",
}, MLPParams{Hidden: []int{100}, Activation: mlp.Softplus, Sharpness: 10}, declareMLP)

// MLPParams are the parameters of mlp, which bounds check their assumptions against.
type MLPParams struct {
	Hidden           []int          `param:"hidden" min:"1" max:"1e6" doc:"The widths of the hidden layers. [] is a linear model."`
	Activation       mlp.Activation `param:"activation" enum:"softplus,tanh,erf,gelu,relu" doc:"The function between layers."`
	Sharpness        float64        `param:"sharpness" min:"1e-6" max:"1e6" doc:"The β of softplus, ln(1 + e^(βh))/β."`
	Parameterization string         `param:"parameterization" enum:"ntk,standard" default:"\"ntk\"" doc:"ntk: s = 1/√fan-in and W ~ N(0, 1). standard: s = 1 and W ~ N(0, 2/fan-in). With weights it must be given."`
	Bias             bool           `param:"bias" doc:"Give each layer a bias, which starts at 0."`
	Seed             int            `param:"seed" doc:"Chooses the initial weights."`
	Weights          *registry.File `param:"weights" doc:"Initial weights in place of random ones: a safetensors file of layers.0.weight (out × in), layers.0.bias and so on."`
}

// Check implements registry.Checker.
func (p *MLPParams) Check() error {
	if p.Weights != nil && p.Parameterization == "" {
		return registry.Faultf("weights", "say how they are scaled: parameterization: standard uses them as they are, "+
			"as PyTorch does, and parameterization: ntk divides each layer's by √fan-in")
	}
	p.Parameterization = cmp.Or(p.Parameterization, "ntk")
	return nil
}

type mlpValue struct {
	mlp.Architecture // with the hidden widths only
	Initial
}

type mlpRow struct {
	Hidden           string `column:"hidden" doc:"The hidden widths."`
	Depth            int    `column:"depth" doc:"Weight matrices."`
	Activation       string `column:"activation" doc:"As given."`
	Parameterization string `column:"parameterization" doc:"As given."`
	Bias             bool   `column:"bias" doc:"As given."`
}

func declareMLP(_ *registry.Job, p *MLPParams) (*mlpValue, []mlpRow, error) {
	m := &mlpValue{Architecture: mlp.Architecture{
		Widths: p.Hidden, Activation: p.Activation, Sharpness: p.Sharpness, NTK: p.Parameterization == "ntk", Bias: p.Bias,
	}}
	var err error
	m.Initial, err = newInitial(p.Seed, p.Weights)
	hidden := strings.ReplaceAll(fmt.Sprint(p.Hidden), " ", ", ")
	return m, []mlpRow{{hidden, len(p.Hidden) + 1, string(p.Activation), p.Parameterization, p.Bias}}, err
}

func (m *mlpValue) Build(examples data.Examples, loss nn.Loss) (b Blueprint, err error) {
	a := m.Architecture
	a.Widths = slices.Concat([]int{examples.Inputs.Width}, m.Widths, []int{loss.Outputs(examples.Classes)})
	for layer := range a.Depth() {
		b.Tensors = append(b.Tensors, Tensor{Name: fmt.Sprintf("layers.%d.weight", layer), Shape: []int{a.Widths[layer+1], a.Widths[layer]}})
		if a.Bias {
			b.Tensors = append(b.Tensors, Tensor{Name: fmt.Sprintf("layers.%d.bias", layer), Shape: []int{a.Widths[layer+1]}})
		}
	}
	start, err := m.weights("mlp", b.Tensors, a.Draw)
	scales := make([]float64, a.Depth())
	for layer := range scales {
		scales[layer] = a.Scale(layer)
	}
	b.Description = map[string]any{"use": "mlp", "widths": a.Widths, "activation": a.Activation, "sharpness": a.Sharpness, "bias": a.Bias, "scales": scales}
	b.Given = m.Given != nil
	b.MLP, b.Kinked = &a, a.Activation == mlp.Relu && a.Depth() > 1
	b.Float32 = func() nn.Network[float32] { return mlp.New[float32](a, loss, start()) }
	b.Float64 = func() nn.Network[float64] { return mlp.New[float64](a, loss, start()) }
	return b, err
}
