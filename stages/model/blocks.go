package model

import (
	"errors"

	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// A model with the ability Blocks can be looked into without data. It has a Cutter as its value, and a CutChecker as
// its parameters. Where their task has no shape or no outputs, they take the model's own.
type (
	// A Cutter returns its network cut into a stem, blocks and a head.
	Cutter interface {
		Cut(task Task) (*graph.Blocks, Initial, error)
	}
	// A CutChecker says why Cut would fail.
	CutChecker interface{ CheckCut(task Task) error }
)

// CheckCut implements CutChecker.
func (p *networkParams) CheckCut(task Task) error {
	_, err := cutLayers(p.Layers, p.declared(), task)
	return err
}

// Cut implements Cutter.
func (m *networkValue) Cut(task Task) (*graph.Blocks, Initial, error) {
	layers, err := m.layers()
	if err != nil {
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
	if err := declared.agrees(task); err != nil {
		return nil, err
	}
	// Building them as for a solver finds any mistake, but leaves a finished graph, which cannot be cut.
	if err := buildLayers(layers, task.Input(), task.Outputs).err; err != nil {
		return nil, err
	}
	b := newBuilder(task.Input(), task.Outputs)
	y := b.sequence("", layers, b.graph.Input())
	ends := blockEnds(b.top, b.graph.EndBlock(y))
	return b.graph.FinishBlocks(ends, y)
}

// A blockPart says what a kind of layer means for the cuts.
type blockPart int

const (
	_ blockPart = iota // It stays in the block of the layer before it.
	startsBlock
	startsHead // unless a block starts after it
)

// A topLayer is an entry of a network's own list of layers.
type topLayer struct {
	part  blockPart
	input graph.BlockEnd
}

// blockEnds has a block run from one convolution or residual to the next. The last runs to the head, or to the output.
func blockEnds(layers []topLayer, output graph.BlockEnd) []graph.BlockEnd {
	var ends []graph.BlockEnd
	lastStart := -1
	for i, layer := range layers {
		if layer.part != startsBlock {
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
	for _, layer := range layers[lastStart:] {
		if layer.part == startsHead {
			return append(ends, layer.input)
		}
	}
	return append(ends, output)
}
