package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// Layers declares a network as a list of layers.
var Layers = registry.DefineValue(registry.About{
	Section: registry.Models, Name: "network", Quick: true,
	Doc: "A torch.nn.Sequential of the same layers, with its names, defaults and initial distributions. " +
		"The solver's data decides the input's shape, and its loss the number of outputs. " +
		"Batch norm uses the batch's statistics in a step of training, and its running ones in every score and kernel.",
	Example: "layers: [{dense: 6}, layer_norm, tanh, dense]",
	Gives: Gives(registry.Gives{
		OwnScores: "",
		Blocks:    "", Kernels: "", Hessian: "",
		OneMode: "without `batch_norm`", Chain: "without `residual` or a normalization",
		PlainChain:  "with dense layers without biases, and tanh or relu",
		DenseLayers: "with only dense layers and activations", RandomStart: "without `weights`",
	}),
}, networkParams{}, declareNetwork)

type networkParams struct {
	Layers  []any          `param:"layers,required" doc:"In order, each a name or a mapping: {dense: width, bias}, or dense alone for as many outputs as the loss needs; {conv: channels, size, stride, padding, bias}; {max_pool: size, stride, padding} or avg_pool; global_pool; flatten; batch_norm, layer_norm or {group_norm: groups}; relu, softplus or {softplus: β}, tanh, erf or gelu; {residual: layers, shortcut: layers}."`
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

// DeclaredTask reads the parameters shape, which may be empty, and outputs.
func DeclaredTask(shape []int, outputs int) (Task, error) {
	switch len(shape) {
	case 0:
		return Task{Outputs: outputs}, nil
	case 1:
		return Task{Width: shape[0], Flat: true, Outputs: outputs}, nil
	case 3:
		image := data.Shape{Planes: shape[0], Height: shape[1], Width: shape[2]}
		return Task{Width: image.Size(), Shape: image, Outputs: outputs}, nil
	}
	return Task{}, registry.Faultf("shape", "expected [width] or [planes, height, width], not %d numbers", len(shape))
}

// agrees compares a declared task, if there is one, with as much as is known of the real one.
func (t Task) agrees(actual Task) error {
	known := actual.Flat || actual.Shape.Size() > 0
	switch {
	case t.Outputs == 0:
	case known && !t.Input().Fits(actual.Input()):
		return fmt.Errorf("its shape is %v, but the rows are %v", t.Input(), actual.Input())
	case actual.Outputs > 0 && actual.Outputs != t.Outputs:
		return fmt.Errorf("it has outputs: %d, but the loss needs %d", t.Outputs, actual.Outputs)
	}
	return nil
}

// sketch stacks the layers for a task that may be partly unknown. If the rows may or may not be images, either will do.
func (p *networkParams) sketch(task Task) *stacker {
	s := stack(p.Layers, task.Input(), task.Outputs)
	if s.err == nil || task.Flat || task.Shape.Size() > 0 {
		return s
	}
	if flat := stack(p.Layers, graph.Flat(task.Width), task.Outputs); flat.err == nil || flat.fitted > s.fitted {
		return flat
	}
	return s
}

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

func (p *networkParams) Accepts(task Task) error {
	return cmp.Or(p.declared().agrees(task), p.sketch(task).err)
}

func (p *networkParams) Lacks(ability registry.Ability) string {
	b := describeGraph(p.sketch(p.declared()).graph)
	b.Given = p.Weights != nil
	switch {
	case b.Lacks(ability) == "":
		return ""
	case ability == RandomStart:
		return hasGivenWeights
	case ability == DenseLayers:
		return "has another kind of layer, or an activation before the first or after the last"
	case ability == OneMode:
		return "has batch_norm, which trains in another mode than it is scored in"
	case ability == Limit:
		return "is a network, and only an mlp has one"
	case b.Chain == nil:
		return "has a residual or a normalization"
	}
	return "has convolutions, biases, overlapping pools or another activation"
}

type networkValue struct {
	Layers   []byte // as JSON
	Declared Task
	Initial
}

type networkRow struct {
	Parameters *int `column:"parameters" doc:"Trainable weights. The data decides some sizes, so it is NULL without weights, or shape and outputs."`
	Depth      int  `column:"depth" doc:"Dense and convolutional layers, those of shortcuts included."`
	Width      *int `column:"width" doc:"The most units or channels that layers gives any layer."`
}

func declareNetwork(_ *registry.Job, p *networkParams) (*networkValue, []networkRow, error) {
	initial, err := NewInitial(p.Seed, p.Weights)
	s := p.sketch(p.declared())
	row := networkRow{Depth: s.graph.Depth()}
	if s.widest > 0 {
		row.Width = &s.widest
	}
	if p.Outputs != nil {
		row.Parameters = new(describeGraph(s.graph).Parameters())
	} else if initial.Given != nil {
		row.Parameters = new(0)
		for _, array := range s.graph.Arrays() {
			if !array.Fixed {
				*row.Parameters += nn.Entries(initial.Given[array.Name].Shape)
			}
		}
	}
	layers, unwritable := json.Marshal(p.Layers)
	return &networkValue{layers, p.declared(), initial}, []networkRow{row}, errors.Join(err, unwritable)
}

func (m *networkValue) Build(_ *registry.Job, task Task) (Blueprint, error) {
	var layers []any
	if err := json.Unmarshal(m.Layers, &layers); err != nil {
		return Blueprint{}, err
	}
	s := stack(layers, task.Input(), task.Outputs)
	if err := cmp.Or(m.Declared.agrees(task), s.err); err != nil {
		return Blueprint{}, err
	}
	b, err := fromFinished("network", s.graph, task.Loss, m.Initial, s.graph.Draw)
	shape := []int{task.Shape.Planes, task.Shape.Height, task.Shape.Width}
	if task.Flat {
		shape = []int{task.Width}
	}
	b.Description = map[string]any{"use": "network", "layers": layers, "shape": shape, "outputs": task.Outputs}
	return b, err
}
