package spec

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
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
	if n.kind == scalar {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(n.value) // scalars are finite, so this cannot fail
		return strings.TrimSpace(text.String())
	}
	parts := make([]string, len(n.items))
	for i, item := range n.items {
		if parts[i] = item.String(); n.kind == mapping {
			parts[i] = (&node{value: n.keys[i].text}).String() + ": " + parts[i]
		}
	}
	if n.kind == mapping {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// described names the value in a message.
func (n *node) described() string {
	if n.null() {
		return "nothing"
	}
	return []string{n.String()[:min(60, len(n.String()))], "a list", "a mapping"}[n.kind]
}

// label is the value as a result table shows it.
func (n *node) label() any {
	if n.kind == scalar {
		return n.value
	}
	return n.String()
}
