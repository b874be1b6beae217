package spec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
)

type nodeKind int

const (
	scalar nodeKind = iota
	list
	mapping
)

// A node is a YAML value with aliases and merges spelled out.
type node struct {
	position
	kind  nodeKind
	value any     // of a scalar: nil, bool, int64, float64 or string
	text  string  // of a scalar, as written
	keys  []*node // of a mapping
	items []*node
	// substituted marks text in which a dollar sign is only that.
	substituted bool
}

func (n *node) index(key string) int {
	return slices.IndexFunc(n.keys, func(k *node) bool { return k.text == key })
}

// get returns a mapping's entry, or nil.
func (n *node) get(key string) *node {
	if at := n.index(key); at >= 0 {
		return n.items[at]
	}
	return nil
}

// entries yields a mapping's keys and values, in order.
func (n *node) entries(yield func(key, value *node) bool) {
	for i, key := range n.keys {
		if !yield(key, n.items[i]) {
			return
		}
	}
}

func (n *node) appendEntry(key, value *node) {
	n.keys = append(n.keys, key)
	n.items = append(n.items, value)
}

// suggestKey ends a message about a key that a mapping lacks.
func (n *node) suggestKey(name string) string {
	var known []string
	for _, key := range n.keys {
		known = append(known, key.text)
	}
	return registry.Suggest(name, known)
}

func (n *node) null() bool { return n.kind == scalar && n.value == nil }

// elements lets one value stand for a list of one.
func (n *node) elements() []*node {
	if n.kind == list {
		return n.items
	}
	return []*node{n}
}

func (n *node) number() (float64, bool) {
	if whole, ok := n.value.(int64); ok {
		return float64(whole), true
	}
	x, ok := n.value.(float64)
	return x, ok
}

// String writes the value as JSON, keeping the order of keys.
func (n *node) String() string {
	var parts []string
	switch n.kind {
	case list:
		for _, item := range n.items {
			parts = append(parts, item.String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case mapping:
		for key, value := range n.entries {
			parts = append(parts, scalarJSON(key.text)+": "+value.String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return scalarJSON(n.value)
}

func scalarJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Scalars are finite, so this cannot fail.
	return strings.TrimSpace(text.String())
}

// described names the value in a message.
func (n *node) described() string {
	const mostBytes = 60 // enough to recognize it
	switch {
	case n.null():
		return "nothing"
	case n.kind == list:
		return "a list"
	case n.kind == mapping:
		return "a mapping"
	}
	text := n.String()
	return text[:min(mostBytes, len(text))]
}

// coordinate is an axis's value as a result table shows it.
func (n *node) coordinate() any {
	if n.kind == scalar {
		return n.value
	}
	return n.String()
}
