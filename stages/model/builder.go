package model

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// A builder makes a graph of a spec's layers. It stops at the first mistake.
type builder struct {
	graph   *graph.Graph
	kinds   map[string]layerKind
	outputs int // that the loss needs
	err     error

	widest int        // the largest width that the spec gives a layer
	fitted int        // counts the layers so far that fit their inputs
	top    []topLayer // lists the layers that are in no residual
}

// newBuilder starts a graph. Zero stands for a size that is not known yet.
func newBuilder(input graph.Shape, outputs int) *builder {
	return &builder{graph: graph.New(input), kinds: layerKinds(), outputs: outputs}
}

// buildLayers returns a builder that holds the finished graph of some layers, or else an error and the graph so far.
func buildLayers(layers []any, input graph.Shape, outputs int) *builder {
	b := newBuilder(input, outputs)
	y := b.sequence("", layers, b.graph.Input())
	if b.err != nil {
		return b
	}
	if err := b.graph.Finish(y, outputs); err != nil {
		b.err = fmt.Errorf("after layer %d, the last, %w: end with dense, after flatten on an image", len(layers)-1, err)
	}
	return b
}

// sequence applies layers in turn. They are named by their places, as in a torch.nn.Sequential.
func (b *builder) sequence(prefix string, layers []any, x graph.Value) graph.Value {
	for i, written := range layers {
		if b.err != nil {
			break
		}
		e := &entry{builder: b, name: prefix + strconv.Itoa(i)}
		if err := e.identify(written); err != nil {
			b.err = fmt.Errorf("layer %s: %w", e.name, err)
			break
		}
		kind := b.kinds[e.kind]
		if prefix == "" {
			b.top = append(b.top, topLayer{part: kind.part, input: b.graph.EndBlock(x)})
		}
		x = kind.apply(e, x)
		if b.graph.Err() == nil {
			b.fitted++
		}
		mistake := cmp.Or(e.refuseUnread(), e.mistake, b.graph.Err())
		if mistake != nil && b.err == nil { // A mistake within a residual has already been named.
			b.err = fmt.Errorf("layer %s (%s): %w", e.name, e.kind, mistake)
		}
	}
	return x
}
