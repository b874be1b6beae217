package spec

import (
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// A parser turns yaml.v3's tree into nodes, and makes the checks that the library makes only when it decodes.
type parser struct {
	*Mistakes
	source *source
	lines  [][]rune            // of the text, in which the library counts columns
	nodes  int                 // made so far, with each use of an alias counted anew
	open   map[*yaml.Node]bool // the aliases that are being expanded
}

var lineBreak = regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)

// splitLines cuts a text where the library does.
func splitLines(text string) []string {
	return lineBreak.Split(strings.TrimPrefix(text, "\ufeff"), -1)
}

// parse returns nil if the text holds no value or cannot be parsed.
func parse(mistakes *Mistakes, from *source, text string) *node {
	var lines [][]rune
	for _, line := range splitLines(text) {
		lines = append(lines, []rune(line))
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root
		}
		if err != nil {
			line, cause := explain(err, text)
			mistakes.add(position{from, line, 1}, "not valid YAML: %s", cause)
			return nil
		}
		p := parser{Mistakes: mistakes, source: from, lines: lines, open: map[*yaml.Node]bool{}}
		value := p.convert(document.Content[0])
		switch {
		case p.nodes > maxNodes:
			mistakes.add(position{source: from}, "its aliases expand to over %d values, the limit", maxNodes)
			return nil
		case value.null():
		case root != nil:
			at := position{from, document.Line, document.Column}
			mistakes.add(at, "a second document starts here: keep one experiment in a file")
			return root
		default:
			root = value
		}
	}
}

func (p *parser) convert(y *yaml.Node) *node {
	n := &node{position: position{p.source, y.Line, y.Column}, text: y.Value}
	p.nodes++
	if p.nodes > maxNodes {
		return n
	}
	p.checkTag(y, n.position)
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

// fillMapping puts a mapping's own entries first, so that they win over those that << merges in.
func (p *parser) fillMapping(n *node, y *yaml.Node) {
	n.kind = mapping
	taken := map[string]*node{}
	take := func(key, value *node) {
		taken[key.text] = key
		n.appendEntry(key, value)
	}
	var merged []*node
	for entry := range slices.Chunk(y.Content, 2) {
		key := p.convert(entry[0])
		value := p.convert(entry[1])
		switch {
		case p.nodes > maxNodes:
			return
		case entry[0].ShortTag() == "!!merge":
			merged = append(merged, value.elements()...)
		case key.kind != scalar:
			p.add(key.position, "a key must be a name, not %s", key.described())
		case taken[key.text] != nil:
			p.add(key.position, "duplicate key %q: it is already on line %d", key.text, taken[key.text].line)
		default:
			take(key, value)
		}
	}
	for _, other := range merged {
		if other.kind != mapping {
			p.add(other.position, "<< merges mappings, not %s", other.described())
		}
		for key, value := range other.entries {
			if taken[key.text] == nil {
				take(key, value)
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
