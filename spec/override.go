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
	before := len(l.list)
	value := parse(l.Mistakes, from, text)
	if len(l.list) > before {
		return
	}
	parent, last := root, names[len(names)-1]
	for depth, name := range names[:len(names)-1] {
		child := parent.get(name)
		if child == nil && depth == 1 {
			l.add(at, "%s has no %q: %s", names[0], name, suggestKey(name, parent))
			return
		}
		if child == nil {
			child = &node{position: at, kind: mapping}
			parent.keys, parent.items = append(parent.keys, &node{position: at, text: name}), append(parent.items, child)
		}
		if parent = child; parent.kind != mapping {
			l.add(at, "%s is %s, which has no keys", name, parent.described())
			return
		}
	}
	switch index := parent.index(last); {
	case value == nil && index < 0:
		l.add(at, "there is no %q to remove: %s", last, suggestKey(last, parent))
	case value == nil:
		parent.keys, parent.items = slices.Delete(parent.keys, index, index+1), slices.Delete(parent.items, index, index+1)
	case index < 0:
		parent.keys, parent.items = append(parent.keys, &node{position: at, text: last}), append(parent.items, value)
	default:
		parent.items[index] = value
	}
}
