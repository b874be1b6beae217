package spec

// ReadPairs visits the entries of a YAML mapping that is not a spec, and each item of a list apart. It places visit's errors in the file.
func ReadPairs(path, text string, visit func(key, value string) error) error {
	l := &loader{Mistakes: &Mistakes{seen: map[position]bool{}}}
	root := parse(l.Mistakes, &source{name: path, lines: splitLines(text)}, text)
	if root != nil && l.isMapping(root, "the file") {
		for i, key := range root.keys {
			for _, item := range root.items[i].elements() {
				if item.kind != scalar || item.null() {
					l.add(item.position, "%s must be a value, not %s", key.text, item.described())
				} else if err := visit(key.text, item.text); err != nil {
					l.add(key.position, "%v", err)
				}
			}
		}
	}
	if len(l.list) > 0 {
		return l.Mistakes
	}
	return nil
}
