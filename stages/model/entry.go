package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/graph"
)

// An entry is one item of a spec's list of layers: a kind's name, or a mapping of that name and any options.
// Its methods read an option each. The value after the name, such as 16 in {conv: 16}, is the option e.kind.
// After a mistake they return harmless values, so that a kind needs no checks.
type entry struct {
	*builder
	name    string // its place, such as 3.main.0
	kind    string
	options map[string]any
	read    []string // the options that the kind has asked for
	mistake error    // the first
}

// identify finds the entry's kind and its options.
func (e *entry) identify(written any) error {
	switch written := written.(type) {
	case string:
		e.options = map[string]any{written: nil}
	case map[string]any:
		e.options = written
	}
	if len(e.options) == 0 {
		return errors.New("expected a name such as relu, or a mapping such as {conv: 16, size: 3}")
	}
	keys := slices.Sorted(maps.Keys(e.options))
	var named []string
	for _, key := range keys {
		if _, isKind := e.kinds[key]; isKind {
			named = append(named, key)
		}
	}
	switch len(named) {
	case 0:
		return e.explainNoKind(keys)
	case 1:
		e.kind = named[0]
		return nil
	}
	return fmt.Errorf("it names %s: give each layer its own entry in the list", strings.Join(named, " and "))
}

// explainNoKind blames the first key that is no option of any kind, since that is likely a misspelt name.
func (e *entry) explainNoKind(keys []string) error {
	known := slices.Sorted(maps.Keys(e.kinds))
	var options []string
	for _, kind := range known {
		options = append(options, optionsOf(kind)...)
	}
	for _, key := range keys {
		if !slices.Contains(options, key) {
			return fmt.Errorf("unknown layer %q: %s", key, registry.Suggest(key, known))
		}
	}
	return fmt.Errorf("it has only options (%s): add one of %s", strings.Join(keys, ", "), strings.Join(known, ", "))
}

// optionsOf lists what a kind reads. It finds out by applying an empty entry, so that no second list has to be kept.
func optionsOf(kind string) []string {
	e := &entry{builder: newBuilder(graph.Flat(1), 1), kind: kind}
	e.kinds[kind].apply(e, e.graph.Input())
	return e.read
}

// refuseUnread refuses what the entry's kind did not read.
func (e *entry) refuseUnread() error {
	for _, key := range slices.Sorted(maps.Keys(e.options)) {
		if slices.Contains(e.read, key) {
			continue
		}
		if key != e.kind {
			known := slices.DeleteFunc(slices.Clone(e.read), func(option string) bool { return option == e.kind })
			if len(known) == 0 {
				return fmt.Errorf("unknown option %q: write the layer as in %s", key, e.kinds[e.kind].example)
			}
			return fmt.Errorf("unknown option %q: %s", key, registry.Suggest(key, known))
		}
		if e.options[key] != nil {
			return fmt.Errorf("it takes no value: write only %s", key)
		}
	}
	return nil
}

// asWritten shows a part of a spec as YAML does on one line, which is JSON with no quotes.
func asWritten(value any) string {
	text, _ := json.Marshal(value) // A NaN gives no text, and the message still names its place.
	return strings.NewReplacer(`"`, "", ":", ": ", ",", ", ").Replace(string(text))
}

func (e *entry) fail(format string, args ...any) {
	e.mistake = cmp.Or(e.mistake, fmt.Errorf(format, args...))
}

// option returns nil if the option is left out.
func (e *entry) option(key string) any {
	e.read = append(e.read, key)
	return e.options[key]
}

const (
	// required stands for the default of an option that has none.
	required = -1
	// sameAsSize stands for a default stride that is the window's size.
	sameAsSize = 0
	// These limits are far beyond any real network. They catch a slip before it overflows a count, or float32.
	largestWidth, largestWindow      = 1_000_000, 1024
	leastSharpness, largestSharpness = 1e-6, 1e6
)

// number reads an option from least to most. Fallback is its default, or required.
func (e *entry) number(key string, fallback, least, most float64) float64 {
	var x float64
	switch value := e.option(key).(type) {
	case nil:
		if fallback != required {
			return fallback
		}
		e.fail("it needs a number for %s, as in {%[1]s: 3}", key)
		return least
	case int64:
		x = float64(value)
	case float64:
		x = value
	default:
		e.fail("%s must be a number, not %s", key, asWritten(value))
		return least
	}
	if !(x >= least && x <= most) {
		e.fail("%s must be from %.7g to %.7g, not %v", key, least, most, x)
		return least
	}
	return x
}

// whole is number, for a whole number.
func (e *entry) whole(key string, fallback, least, most int) int {
	x := e.number(key, float64(fallback), float64(least), float64(most))
	if x != math.Trunc(x) {
		e.fail("%s must be a whole number, not %v", key, x)
	}
	return int(x)
}

// width reads the number after the layer's name.
func (e *entry) width(fallback int) int {
	width := e.whole(e.kind, fallback, 1, largestWidth)
	if e.options[e.kind] != nil {
		e.widest = max(e.widest, width)
	}
	return width
}

// window reads a size, a stride and a padding.
func (e *entry) window(sizeKey string, defaultStride int) graph.Window {
	size := e.whole(sizeKey, required, 1, largestWindow)
	if defaultStride == sameAsSize {
		defaultStride = size
	}
	return graph.Window{
		Size:    size,
		Stride:  e.whole("stride", defaultStride, 1, largestWindow),
		Padding: e.whole("padding", 0, 0, largestWindow),
	}
}

// flag reads an option that is true or false.
func (e *entry) flag(key string, fallback bool) bool {
	switch value := e.option(key).(type) {
	case nil:
	case bool:
		return value
	default:
		e.fail("%s must be true or false, not %s", key, asWritten(value))
	}
	return fallback
}

// list reads a list of layers. One layer stands for a list of one, as everywhere in a spec.
func (e *entry) list(key string) []any {
	switch value := e.option(key).(type) {
	case nil:
		return nil
	case []any:
		return value
	default:
		return []any{value}
	}
}
