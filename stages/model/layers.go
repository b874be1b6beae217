package model

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// A layerKind reads a layer's options, and applies it to x.
type layerKind func(l *layer, x graph.Value) graph.Value

// layerKinds lists the layers that a spec can name.
func layerKinds() map[string]layerKind {
	return map[string]layerKind{
		"dense": func(l *layer, x graph.Value) graph.Value {
			return l.graph.Dense(l.name, x, l.width(l.outputs), l.flag("bias", true))
		},
		"conv": func(l *layer, x graph.Value) graph.Value {
			return l.graph.Conv(l.name, x, l.width(required), l.window("size", 1), l.flag("bias", true))
		},
		"max_pool":    func(l *layer, x graph.Value) graph.Value { return l.graph.MaxPool(x, l.window(l.kind, 0)) },
		"avg_pool":    func(l *layer, x graph.Value) graph.Value { return l.graph.AvgPool(x, l.window(l.kind, 0)) },
		"global_pool": func(l *layer, x graph.Value) graph.Value { return l.graph.GlobalPool(x) },
		"flatten":     func(l *layer, x graph.Value) graph.Value { return l.graph.Flatten(x) },
		"batch_norm":  func(l *layer, x graph.Value) graph.Value { return l.graph.BatchNorm(l.name, x) },
		"layer_norm":  func(l *layer, x graph.Value) graph.Value { return l.graph.LayerNorm(l.name, x) },
		"group_norm": func(l *layer, x graph.Value) graph.Value {
			return l.graph.GroupNorm(l.name, x, l.whole(l.kind, required, 1, widest))
		},
		"relu":     func(l *layer, x graph.Value) graph.Value { return l.graph.ReLU(x) },
		"softplus": func(l *layer, x graph.Value) graph.Value { return l.graph.Softplus(x, l.number(l.kind, 1, 1e-6, 1e6)) },
		"tanh":     func(l *layer, x graph.Value) graph.Value { return l.graph.Tanh(x) },
		"erf":      func(l *layer, x graph.Value) graph.Value { return l.graph.Erf(x) },
		"gelu":     func(l *layer, x graph.Value) graph.Value { return l.graph.GELU(x) },
		"residual": residual,
	}
}

func residual(l *layer, x graph.Value) graph.Value {
	main := l.sequence(l.name+".main.", l.list(l.kind, true), x)
	shortcut := l.sequence(l.name+".shortcut.", l.list("shortcut", false), x)
	if !main.Fits(shortcut.Shape) {
		const format = "its layers give %v, but its shortcut gives %v: they must be the same"
		return l.graph.Refuse(x, format, main.Shape, shortcut.Shape)
	}
	return l.graph.Sum(main, shortcut)
}

// A stacker builds a graph from a spec's layers.
type stacker struct {
	graph   *graph.Graph
	kinds   map[string]layerKind
	outputs int
	// widest is the largest width that the spec gives a layer, and fitted counts the layers that were applied.
	widest, fitted int
	err            error
	// top lists the layers that are in no residual.
	top []topLayer
}

// stack returns the finished graph of some layers, as far as it gets. Zero stands for a size that is not known yet.
func stack(layers []any, input graph.Shape, outputs int) *stacker {
	s := &stacker{graph: graph.New(input), kinds: layerKinds(), outputs: outputs}
	y := s.sequence("", layers, s.graph.Input())
	if s.err != nil {
		return s
	}
	if err := s.graph.Finish(y, outputs); err != nil {
		s.err = fmt.Errorf("after layer %d, the last, %w: end with dense, after flatten on an image", len(layers)-1, err)
	}
	return s
}

// sequence applies layers in turn. They are named by their places, as in a torch.nn.Sequential.
func (s *stacker) sequence(prefix string, layers []any, x graph.Value) graph.Value {
	for i, written := range layers {
		if s.err != nil {
			break
		}
		l := &layer{stacker: s, name: prefix + strconv.Itoa(i)}
		if err := l.identify(written); err != nil {
			s.err = fmt.Errorf("layer %s: %w", l.name, err)
			break
		}
		if prefix == "" {
			s.top = append(s.top, topLayer{kind: l.kind, input: s.graph.EndBlock(x)})
		}
		x = s.kinds[l.kind](l, x)
		if err := cmp.Or(l.unasked(), l.mistake, s.graph.Err()); err != nil && s.err == nil {
			s.err = fmt.Errorf("layer %s (%s): %w", l.name, l.kind, err)
		}
		s.fitted++
	}
	return x
}
