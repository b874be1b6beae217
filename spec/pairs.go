package spec

// ReadPairs visits the entries of a YAML mapping that is not a spec, and each item of a list apart.
// It places visit's errors in the file.
func ReadPairs(path, text string, visit func(key, value string) error) error {
	mistakes := newMistakes()
	root := parse(mistakes, &source{name: path, lines: splitLines(text)}, text)
	if root != nil && mistakes.isMapping(root, "the file") {
		for key, value := range root.entries {
			for _, item := range value.elements() {
				if item.kind != scalar || item.null() {
					mistakes.add(item.position, "%s must be a value, not %s", key.text, item.described())
				} else if err := visit(key.text, item.text); err != nil {
					mistakes.add(key.position, "%v", err)
				}
			}
		}
	}
	if mistakes.found() {
		return mistakes
	}
	return nil
}
