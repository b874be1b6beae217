package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/boundlab/boundlab/results"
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

// A parser turns yaml.v3's tree into nodes, and makes the checks that the library makes only when it decodes.
type parser struct {
	*Mistakes
	source *source
	nodes  int
	open   map[*yaml.Node]bool
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// parse returns nil if the text holds no value or cannot be parsed.
func parse(mistakes *Mistakes, from *source, text string) *node {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			parts := syntaxError.FindStringSubmatch("yaml: " + strings.TrimPrefix(err.Error(), "yaml: "))
			line, _ := strconv.Atoi(parts[1])
			if line > 0 && line <= len(from.lines) && strings.HasPrefix(strings.TrimLeft(from.lines[line-1], " "), "\t") {
				parts[2] = "indent with spaces, not tabs"
			} else if strings.Contains(text, "${") {
				parts[2] += ` (inside [ ] or { }, a value with ${…} needs quotes)`
			}
			mistakes.add(position{from, line, 1}, "not valid YAML: %s", parts[2])
			return nil
		}
		p := parser{Mistakes: mistakes, source: from, open: map[*yaml.Node]bool{}}
		switch value := p.convert(document.Content[0]); {
		case p.nodes > maxNodes:
			mistakes.add(position{source: from}, "its aliases expand to over %d values, the limit", maxNodes)
			return nil
		case value.null():
		case root != nil:
			mistakes.add(position{from, document.Line, document.Column}, "a second document starts here: keep one experiment in a file")
			return root
		default:
			root = value
		}
	}
}

func (p *parser) convert(y *yaml.Node) *node {
	n := &node{position: position{p.source, y.Line, y.Column}, text: y.Value}
	if p.nodes++; p.nodes > maxNodes {
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		if p.open[y] {
			p.add(n.position, "the alias *%s contains itself", y.Value)
			return n
		}
		p.open[y] = true
		defer delete(p.open, y)
		return p.convert(y.Alias)
	case yaml.SequenceNode:
		n.kind = list
		for _, item := range y.Content {
			n.items = append(n.items, p.convert(item))
		}
	case yaml.MappingNode:
		p.fillMapping(n, y)
	default:
		n.value = p.scalar(n, y.ShortTag())
	}
	return n
}

func (p *parser) fillMapping(n *node, y *yaml.Node) {
	n.kind = mapping
	first := map[string]*node{}
	var merged []*node
	for entry := range slices.Chunk(y.Content, 2) {
		switch key, value := p.convert(entry[0]), p.convert(entry[1]); {
		case p.nodes > maxNodes:
			return
		case entry[0].ShortTag() == "!!merge":
			merged = append(merged, value.elements()...)
		case key.kind != scalar:
			p.add(key.position, "a key must be a name, not %s", key.described())
		case first[key.text] != nil:
			p.add(key.position, "duplicate key %q: it is already on line %d", key.text, first[key.text].line)
		default:
			first[key.text], n.keys, n.items = key, append(n.keys, key), append(n.items, value)
		}
	}
	for _, other := range merged {
		if other.kind != mapping {
			p.add(other.position, "<< merges mappings, not %s", other.described())
		}
		for i, key := range other.keys {
			if first[key.text] == nil {
				first[key.text], n.keys, n.items = key, append(n.keys, key), append(n.items, other.items[i])
			}
		}
	}
}

// scalar reads numbers as decimal, so 010 is ten.
func (p *parser) scalar(n *node, tag string) any {
	switch tag {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(n.text, "true")
	case "!!int", "!!float":
		digits := strings.ReplaceAll(n.text, "_", "")
		if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return whole
		}
		if x, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(x, 0) && !math.IsNaN(x) {
			return x
		}
	}
	return n.text
}

func numberNode(at position, x float64) *node {
	n := &node{position: at, value: results.Round(x)}
	if rounded := results.Round(x); rounded == math.Trunc(rounded) && math.Abs(x) < 1<<53 {
		n.value = int64(math.Round(x))
	}
	n.text = results.Format(n.value)
	return n
}
