package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// A layerKind is a layer that a spec can name.
type layerKind struct {
	// example is an entry of a spec that sets every option. The reference shows it, and a test differentiates it.
	example string
	doc     string
	// part says where zero_cost cuts a network at this layer. Most layers leave it out.
	part blockPart
	// apply reads the entry's options, and adds the layer to its graph.
	apply func(e *entry, x graph.Value) graph.Value
}

// layerKinds lists the layers by name. To add one, write its file in package graph and give it an entry here.
// The errors, the reference and the schema follow from this list.
func layerKinds() map[string]layerKind {
	return map[string]layerKind{
		"dense": {
			example: "{dense: 8, bias: true}",
			doc:     "Linear, to this width. Without a width, it has as many outputs as the loss needs.",
			part:    startsHead,
			apply: func(e *entry, x graph.Value) graph.Value {
				return e.graph.Dense(e.name, x, e.width(e.outputs), e.flag("bias", true))
			},
		},
		"conv": {
			example: "{conv: 16, size: 3, stride: 1, padding: 0, bias: true}",
			doc:     "Conv2d, to this many channels. It needs a size.",
			part:    startsBlock,
			apply: func(e *entry, x graph.Value) graph.Value {
				return e.graph.Conv(e.name, x, e.width(required), e.window("size", 1), e.flag("bias", true))
			},
		},
		"max_pool": {
			example: "{max_pool: 2, stride: 2, padding: 0}",
			doc:     "MaxPool2d of this size, which is also the default stride.",
			apply: func(e *entry, x graph.Value) graph.Value {
				return e.graph.MaxPool(x, e.window(e.kind, sameAsSize))
			},
		},
		"avg_pool": {
			example: "{avg_pool: 2, stride: 2, padding: 0}",
			doc:     "AvgPool2d of this size, which is also the default stride.",
			apply: func(e *entry, x graph.Value) graph.Value {
				return e.graph.AvgPool(x, e.window(e.kind, sameAsSize))
			},
		},
		"global_pool": {
			example: "global_pool",
			doc:     "AdaptiveAvgPool2d(1).",
			part:    startsHead,
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.GlobalPool(x) },
		},
		"flatten": {
			example: "flatten",
			doc:     "Flatten.",
			part:    startsHead,
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.Flatten(x) },
		},
		"batch_norm": {
			example: "batch_norm",
			doc:     "BatchNorm2d, or BatchNorm1d on a flat input.",
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.BatchNorm(e.name, x) },
		},
		"layer_norm": {
			example: "layer_norm",
			doc:     "LayerNorm over the whole row.",
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.LayerNorm(e.name, x) },
		},
		"group_norm": {
			example: "{group_norm: 2}",
			doc:     "GroupNorm, with this many groups.",
			apply: func(e *entry, x graph.Value) graph.Value {
				return e.graph.GroupNorm(e.name, x, e.whole(e.kind, required, 1, largestWidth))
			},
		},
		"relu": {
			example: "relu",
			doc:     "ReLU.",
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.ReLU(x) },
		},
		"softplus": {
			example: "{softplus: 1}",
			doc:     "Softplus with this β, which may be left out.",
			apply: func(e *entry, x graph.Value) graph.Value {
				return e.graph.Softplus(x, e.number(e.kind, 1, leastSharpness, largestSharpness))
			},
		},
		"tanh": {
			example: "tanh",
			doc:     "Tanh.",
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.Tanh(x) },
		},
		"erf": {
			example: "erf",
			doc:     "torch.erf.",
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.Erf(x) },
		},
		"gelu": {
			example: "gelu",
			doc:     "GELU, with no approximation.",
			apply:   func(e *entry, x graph.Value) graph.Value { return e.graph.GELU(x) },
		},
		"residual": {
			example: "{residual: [{conv: 8, size: 1}, relu], shortcut: [{conv: 8, size: 1}]}",
			doc:     "The sum of two lists of layers. The default shortcut is the identity.",
			part:    startsBlock,
			apply:   residual,
		},
	}
}

func residual(e *entry, x graph.Value) graph.Value {
	mainLayers := e.list(e.kind)
	if len(mainLayers) == 0 {
		e.fail("it needs a list of layers, as in {%s: [{dense: 8}, relu]}", e.kind)
	}
	main := e.sequence(e.name+".main.", mainLayers, x)
	shortcut := e.sequence(e.name+".shortcut.", e.list("shortcut"), x)
	if !main.Fits(shortcut.Shape) {
		const format = "its layers give %v, but its shortcut gives %v: they must be the same"
		return e.graph.Refuse(x, format, main.Shape, shortcut.Shape)
	}
	return e.graph.Sum(main, shortcut)
}

// describeLayers lists the layers for the reference, in Markdown.
func describeLayers() string {
	kinds := layerKinds()
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		lines = append(lines, fmt.Sprintf("- `%s`: %s", kinds[name].example, kinds[name].doc))
	}
	return strings.Join(lines, "\n")
}
