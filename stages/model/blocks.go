package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// Blocks is the ability of a model that can be looked into without data.
const Blocks registry.Ability = "layers that can be cut into blocks"

// A model with that ability has a Cutter as its value, and a CutChecker as its parameters.
// Where their task has no shape or no outputs, they take the model's own.
type (
	// A Cutter returns its network cut into a stem, blocks and a head.
	Cutter interface {
		Cut(task Task) (*graph.Blocks, Initial, error)
	}
	// A CutChecker says why Cut would fail.
	CutChecker interface{ CheckCut(task Task) error }
)

// GivenWeights lists the weights of a file for a graph, or returns nil if there is no file.
func (in Initial) GivenWeights(g *graph.Graph) ([]float64, error) {
	if in.Given == nil {
		return nil, nil
	}
	start, err := in.Start("", describeGraph(g).Tensors, nil)
	if err != nil {
		return nil, err
	}
	return start(), nil
}

// or fills in a task's shape and its outputs, where it has none.
func (t Task) or(other Task) Task {
	if t.Width == 0 {
		t.Width, t.Shape, t.Flat = other.Width, other.Shape, other.Flat
	}
	t.Outputs = cmp.Or(t.Outputs, other.Outputs)
	return t
}

// CheckCut implements CutChecker.
func (p *networkParams) CheckCut(task Task) error {
	_, err := cutLayers(p.Layers, p.declared(), task)
	return err
}

// Cut implements Cutter.
func (m *networkValue) Cut(task Task) (*graph.Blocks, Initial, error) {
	var layers []any
	if err := json.Unmarshal(m.Layers, &layers); err != nil {
		return nil, m.Initial, err
	}
	blocks, err := cutLayers(layers, m.Declared, task)
	return blocks, m.Initial, err
}

func cutLayers(layers []any, declared, task Task) (*graph.Blocks, error) {
	task = task.or(declared).or(Task{Outputs: cifar10.Outputs})
	if task.Width == 0 {
		return nil, errors.New("there is no data to take the size of a row from: give shape, such as [3, 32, 32]")
	}
	// Stacking them as for a solver finds any mistake, but leaves a finished graph, which cannot be cut.
	if err := cmp.Or(declared.agrees(task), stack(layers, task.Input(), task.Outputs).err); err != nil {
		return nil, err
	}
	s := &stacker{graph: graph.New(task.Input()), kinds: layerKinds(), outputs: task.Outputs}
	y := s.sequence("", layers, s.graph.Input())
	return s.graph.FinishBlocks(blockEnds(s.top, s.graph.EndBlock(y)), y)
}

// A topLayer is an entry of a network's own list of layers.
type topLayer struct {
	kind  string
	input graph.BlockEnd
}

func (l topLayer) startsBlock() bool { return l.kind == "conv" || l.kind == "residual" }

func (l topLayer) startsHead() bool {
	return l.kind == "global_pool" || l.kind == "flatten" || l.kind == "dense"
}

// blockEnds has a block run from one convolution or residual to the next. The last runs to the head, or to the output.
func blockEnds(layers []topLayer, output graph.BlockEnd) (ends []graph.BlockEnd) {
	lastStart := -1
	for i, layer := range layers {
		if !layer.startsBlock() {
			continue
		}
		if lastStart >= 0 {
			ends = append(ends, layer.input)
		}
		lastStart = i
	}
	if lastStart < 0 {
		return nil
	}
	rest := layers[lastStart:]
	if head := slices.IndexFunc(rest, topLayer.startsHead); head >= 0 {
		return append(ends, rest[head].input)
	}
	return append(ends, output)
}
