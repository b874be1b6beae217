package spec

import (
	"slices"
	"unicode"

	"gopkg.in/yaml.v3"
)

// honouredTags are the tags that the parser acts on, for each kind of node.
var honouredTags = map[yaml.Kind][]string{
	yaml.ScalarNode:   {"!!str", "!!int", "!!float", "!!bool", "!!null", "!!merge"},
	yaml.SequenceNode: {"!!seq"},
	yaml.MappingNode:  {"!!map"},
}

const quoteTags = "YAML takes a ! in front of a value for a tag: put the whole value in quotes"

// checkTag refuses a tag that would be dropped. Most are the "not" of an expression, as in where: !ok.
func (p *parser) checkTag(y *yaml.Node, at position) {
	switch {
	case y.Style&yaml.TaggedStyle == 0:
		if p.hasBareTag(y) {
			p.add(at, quoteTags)
		}
	case !slices.Contains(honouredTags[y.Kind], y.Tag):
		p.add(at, quoteTags)
	case y.Kind == yaml.ScalarNode && y.Decode(new(any)) != nil:
		p.add(at, "%q is not a %s", y.Value, y.Tag)
	}
}

// hasBareTag looks for a lone "!" in the text, since the library keeps no trace of it. It may follow an anchor.
func (p *parser) hasBareTag(y *yaml.Node) bool {
	if y.Line < 1 || y.Line > len(p.lines) {
		return false
	}
	line := p.lines[y.Line-1]
	rest := line[min(y.Column-1, len(line)):]
	if y.Anchor == "" || len(rest) <= len(y.Anchor) || rest[0] != '&' {
		return len(rest) > 0 && rest[0] == '!'
	}
	rest = rest[1+len(y.Anchor):]
	for next := y.Line; ; next++ {
		start := slices.IndexFunc(rest, func(r rune) bool { return !unicode.IsSpace(r) })
		if start >= 0 && rest[start] != '#' {
			return rest[start] == '!'
		}
		if next == len(p.lines) {
			return false
		}
		rest = p.lines[next]
	}
}
