package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// A layer is one entry of a list of layers: a kind's name, or a mapping of that name and any options.
// After a mistake, its methods return harmless values.
type layer struct {
	*stacker
	name, kind string
	options    map[string]any
	asked      []string
	mistake    error
}

func (l *layer) identify(written any) error {
	switch written := written.(type) {
	case string:
		l.options = map[string]any{written: nil}
	case map[string]any:
		l.options = written
	}
	if len(l.options) == 0 {
		return errors.New("expected a name such as relu, or a mapping such as {conv: 16, size: 3}")
	}
	keys := slices.Sorted(maps.Keys(l.options))
	named := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return l.kinds[key] == nil })
	if len(named) > 1 {
		return fmt.Errorf("it names %s: give each layer its own entry in the list", strings.Join(named, " and "))
	}
	if len(named) == 1 {
		l.kind = named[0]
		return nil
	}
	isOption := func(key string) bool {
		return slices.Contains([]string{"size", "stride", "padding", "bias", "shortcut"}, key)
	}
	known := slices.Sorted(maps.Keys(l.kinds))
	for _, key := range keys {
		if !isOption(key) {
			return fmt.Errorf("unknown layer %q: %s", key, registry.Suggest(key, known))
		}
	}
	return fmt.Errorf("it has only options (%s): add one of %s", strings.Join(keys, ", "), strings.Join(known, ", "))
}

// unasked refuses what the layer's kind did not read.
func (l *layer) unasked() error {
	known := slices.DeleteFunc(slices.Clone(l.asked), func(key string) bool { return key == l.kind })
	for _, key := range slices.Sorted(maps.Keys(l.options)) {
		switch {
		case slices.Contains(l.asked, key):
		case key != l.kind:
			return fmt.Errorf("unknown option %q: %s", key, registry.Suggest(key, known))
		case l.options[key] != nil:
			return fmt.Errorf("it takes no value: write only %s", key)
		}
	}
	return nil
}

func (l *layer) fail(format string, args ...any) {
	l.mistake = cmp.Or(l.mistake, fmt.Errorf(format, args...))
}

// option returns nil if the option is left out.
func (l *layer) option(key string) any {
	l.asked = append(l.asked, key)
	return l.options[key]
}

const (
	// required stands for the default of an option that has none.
	required = -1
	// These limit a layer's width and its window.
	widest, largestWindow = 1_000_000, 1024
)

func (l *layer) number(key string, absent, least, most float64) float64 {
	var x float64
	switch value := l.option(key).(type) {
	case nil:
		if absent != required {
			return absent
		}
		l.fail("it needs a number for %s, as in {%[1]s: 3}", key)
		return least
	case int64:
		x = float64(value)
	case float64:
		x = value
	default:
		l.fail("%s must be a number, not %v", key, value)
		return least
	}
	if !(x >= least && x <= most) {
		l.fail("%s must be from %.7g to %.7g, not %v", key, least, most, x)
		return least
	}
	return x
}

func (l *layer) whole(key string, absent, least, most int) int {
	x := l.number(key, float64(absent), float64(least), float64(most))
	if x != math.Trunc(x) {
		l.fail("%s must be a whole number, not %v", key, x)
	}
	return int(x)
}

// width reads the number after the layer's name.
func (l *layer) width(absent int) int {
	width := l.whole(l.kind, absent, 1, widest)
	if l.options[l.kind] != nil {
		l.widest = max(l.widest, width)
	}
	return width
}

// window reads a size, a stride and a padding. A default stride of zero stands for the size.
func (l *layer) window(sizeKey string, stride int) graph.Window {
	size := l.whole(sizeKey, required, 1, largestWindow)
	return graph.Window{
		Size:    size,
		Stride:  l.whole("stride", cmp.Or(stride, size), 1, largestWindow),
		Padding: l.whole("padding", 0, 0, largestWindow),
	}
}

func (l *layer) flag(key string, absent bool) bool {
	switch value := l.option(key).(type) {
	case nil:
	case bool:
		return value
	default:
		l.fail("%s must be true or false, not %v", key, value)
	}
	return absent
}

// list reads a list of layers. One layer stands for a list of one, as everywhere in a spec.
func (l *layer) list(key string, needed bool) []any {
	value := l.option(key)
	layers, isList := value.([]any)
	if !isList && value != nil {
		layers = []any{value}
	}
	if needed && len(layers) == 0 {
		l.fail("it needs a list of layers, as in {%s: [{dense: 8}, relu]}", key)
	}
	return layers
}
