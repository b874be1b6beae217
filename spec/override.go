package spec

import (
	"slices"
	"strings"
)

// override applies one `section.stage.parameter=value`. The value is YAML, and null removes the key.
func (l *loader) override(root *node, assignment string) {
	// A path typed in a shell is most likely relative to the shell's folder.
	from := &source{name: "--set " + assignment, folders: []string{".", l.Folder}}
	at := position{source: from}
	path, text, found := strings.Cut(assignment, "=")
	names := strings.Split(path, ".")
	if !found || text == "" || slices.Contains(names, "") {
		l.add(at, "write it as section.stage.parameter=value")
		return
	}
	mistakesBefore := len(l.list)
	value := parse(l.Mistakes, from, text)
	if len(l.list) > mistakesBefore {
		return
	}
	parent := l.descend(root, names[:len(names)-1], at)
	if parent == nil {
		return
	}
	name := names[len(names)-1]
	index := parent.index(name)
	switch {
	case value == nil && index < 0:
		l.add(at, "there is no %q to remove: %s", name, parent.suggestKey(name))
	case value == nil:
		parent.keys = slices.Delete(parent.keys, index, index+1)
		parent.items = slices.Delete(parent.items, index, index+1)
	case index < 0:
		parent.appendEntry(&node{position: at, text: name}, value)
	default:
		parent.items[index] = value
	}
}

// descend returns the mapping at the end of a path, or nil. It makes those that are missing, but never a stage:
// an unknown one is more likely a slip.
func (l *loader) descend(root *node, path []string, at position) *node {
	const stageDepth = 1
	parent := root
	for depth, name := range path {
		child := parent.get(name)
		if child == nil && depth == stageDepth {
			l.add(at, "%s has no %q: %s", path[0], name, parent.suggestKey(name))
			return nil
		}
		if child == nil {
			child = &node{position: at, kind: mapping}
			parent.appendEntry(&node{position: at, text: name}, child)
		}
		if child.kind != mapping {
			l.add(at, "%s is %s, which has no keys", name, child.described())
			return nil
		}
		parent = child
	}
	return parent
}
