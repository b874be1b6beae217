package model

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Layers declares a network as a list of layers.
var Layers = registry.DefineValue(registry.About{
	Section: registry.Models,
	Name:    "network",
	Quick:   true,
	Doc: "A torch.nn.Sequential of the same layers, with its names, defaults and initial distributions. " +
		"The solver's data decides the input's shape, and its loss the number of outputs. " +
		"Batch norm uses the batch's statistics in a step of training, and its running ones in every score and kernel. " +
		"These are the layers, with all their options. Stride, padding and bias show their defaults.\n\n" + describeLayers(),
	Example: "layers: [{dense: 6}, layer_norm, tanh, dense]",
	Gives: Gives(registry.Gives{
		Blocks:      "",
		Hessian:     "",
		Kernels:     "",
		OwnScores:   "",
		OneMode:     "without `batch_norm`",
		Chain:       "without `residual` or a normalization",
		PlainChain:  "with dense layers without biases, and tanh or relu",
		DenseLayers: "with only dense layers and activations",
		RandomStart: "without `weights`",
	}),
}, networkParams{}, declareNetwork)

type networkParams struct {
	Layers  []any          `param:"layers,required" doc:"In order, each a name such as relu, or a mapping such as {conv: 16, size: 3}."`
	Seed    int            `param:"seed" doc:"Chooses the initial weights."`
	Weights *registry.File `param:"weights" doc:"Initial weights in place of random ones: a whole state_dict, as a safetensors file."`
	Shape   []int          `param:"shape" min:"1" max:"1e6" doc:"Of a row: [width] or [planes, height, width]. With outputs, it lets parameters be counted. The data must agree."`
	Outputs *int           `param:"outputs" min:"1" max:"1e6" doc:"How many the loss needs. Give it with shape."`
}

// declared returns the task as far as the model's own parameters tell of it.
func (p *networkParams) declared() Task {
	if len(p.Shape) == 0 {
		return Task{}
	}
	task, _ := DeclaredTask(p.Shape, *p.Outputs) // Check has seen any error.
	return task
}

// sketch builds the layers for a task that may be partly unknown.
// If the rows may or may not be images, it takes the guess that gets further.
func (p *networkParams) sketch(task Task) *builder {
	b := buildLayers(p.Layers, task.Input(), task.Outputs)
	if b.err == nil || task.knowsLayout() {
		return b
	}
	flat := buildLayers(p.Layers, graph.Flat(task.Width), task.Outputs)
	if flat.err == nil || flat.fitted > b.fitted {
		return flat
	}
	return b
}

// Check implements registry.Checker.
func (p *networkParams) Check() error {
	if (len(p.Shape) == 0) != (p.Outputs == nil) {
		return registry.Faultf("shape", "give both shape and outputs, or neither")
	}
	if _, err := DeclaredTask(p.Shape, 0); err != nil {
		return err
	}
	if err := p.sketch(p.declared()).err; err != nil {
		return registry.Faultf("layers", "%v", err)
	}
	return nil
}

// Accepts implements Acceptor.
func (p *networkParams) Accepts(task Task) error {
	return cmp.Or(p.declared().agrees(task), p.sketch(task).err)
}

// Lacks implements Lacker. The blueprint knows whether, and this says why in the spec's words.
func (p *networkParams) Lacks(ability registry.Ability) string {
	b := describeGraph(p.sketch(p.declared()).graph)
	b.Given = p.Weights != nil
	switch {
	case b.Lacks(ability) == "":
		return ""
	case ability == RandomStart:
		return hasGivenWeights
	case ability == DenseLayers:
		return p.whyNotDense()
	case ability == OneMode:
		return "has batch_norm, which trains in another mode than it is scored in"
	case ability == Limit:
		return "is a network, and only an mlp has one"
	case b.Chain == nil:
		return "has a residual, a normalization or another layer that is no activation or pool"
	}
	return "has convolutions, biases, overlapping pools or another activation"
}

// whyNotDense names the first layer that keeps the network from being dense layers with activations between them.
func (p *networkParams) whyNotDense() string {
	for i, written := range p.Layers {
		between := buildLayers([]any{"dense", written, "dense"}, graph.Flat(1), 1)
		if between.err != nil || between.graph.Activations() == nil {
			return fmt.Sprintf("has %s as layer %d", asWritten(written), i)
		}
	}
	return "has an activation before the first dense layer or after the last"
}

type networkValue struct {
	Layers   []byte // as JSON, since the cache cannot store values of any type
	Declared Task
	Initial
}

func (m *networkValue) layers() ([]any, error) {
	var layers []any
	err := json.Unmarshal(m.Layers, &layers)
	return layers, err
}

type networkRow struct {
	Parameters *int `column:"parameters" doc:"The number of trainable weights. The data decides some sizes, so this is NULL unless the model has weights, or both shape and outputs."`
	Depth      int  `column:"depth" doc:"Dense and convolutional layers, those of shortcuts included."`
	Width      *int `column:"width" doc:"The most units or channels that layers gives any layer."`
}

func declareNetwork(_ *registry.Job, p *networkParams) (*networkValue, []networkRow, error) {
	initial, err := NewInitial(p.Seed, p.Weights)
	if err != nil {
		return nil, nil, err
	}
	layers, err := json.Marshal(p.Layers)
	if err != nil {
		return nil, nil, err
	}
	b := p.sketch(p.declared())
	row := networkRow{Depth: b.graph.Depth()}
	if b.widest > 0 {
		row.Width = &b.widest
	}
	if p.Outputs != nil {
		row.Parameters = new(describeGraph(b.graph).Parameters())
	} else if initial.Given != nil {
		row.Parameters = new(countGiven(b.graph, initial.Given))
	}
	return &networkValue{layers, p.declared(), initial}, []networkRow{row}, nil
}

// countGiven counts the trainable weights of a graph whose sizes are not all known, by those of a file.
func countGiven(g *graph.Graph, given StateDict) int {
	count := 0
	for _, array := range g.Arrays() {
		if !array.Fixed {
			count += nn.Entries(given[array.Name].Shape)
		}
	}
	return count
}

// Build implements Network.
func (m *networkValue) Build(_ *registry.Job, task Task) (Blueprint, error) {
	if err := m.Declared.agrees(task); err != nil {
		return Blueprint{}, err
	}
	layers, err := m.layers()
	if err != nil {
		return Blueprint{}, err
	}
	built := buildLayers(layers, task.Input(), task.Outputs)
	if built.err != nil {
		return Blueprint{}, built.err
	}
	shape := []int{task.Width}
	if !task.Flat {
		shape = task.Shape.Extents()
	}
	b, err := fromFinished("network", built.graph, task.Loss, m.Initial, built.graph.Draw)
	b.Description = map[string]any{"use": "network", "layers": layers, "shape": shape, "outputs": task.Outputs}
	return b, err
}
