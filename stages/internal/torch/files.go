package torch

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/boundlab/boundlab/registry"
)

// keyedFiles holds the digest of each file in a model's key, by its path from the spec's folder.
// The jobs that use the model load those files themselves, perhaps hours later.
type keyedFiles map[string]registry.Digest

// newKeyedFiles leaves out the weights, which the value holds itself.
func newKeyedFiles(all []*registry.File, weights *registry.File) keyedFiles {
	files := keyedFiles{}
	for _, file := range all {
		if file == weights {
			continue
		}
		for _, part := range file.Parts {
			files[path.Join(filepath.ToSlash(file.Written), part.Name)] = part.Digest
		}
	}
	return files
}

// verify refuses a worker that may have loaded something other than what the key covers.
// A source file that it did not import may change.
func (files keyedFiles) verify(folder string, imported []string) error {
	uncovered := map[string]bool{}
	for _, file := range imported {
		uncovered[resolve(folder, file)] = true
	}
	for _, written := range slices.Sorted(maps.Keys(files)) {
		file := resolve(folder, written)
		unusedSource := path.Ext(written) == ".py" && !uncovered[file]
		if unusedSource {
			continue
		}
		delete(uncovered, file)
		now, err := registry.Measure(file)
		if err != nil || now.Digest != files[written] {
			return fmt.Errorf("%s changed during the run: run again", written)
		}
	}
	if len(uncovered) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(uncovered)))
		return fmt.Errorf("the model imports %s, which its key does not cover: "+
			"add that file or its folder to the model's files", first)
	}
	return nil
}

// resolve follows links, so that a file has one name.
func resolve(folder, written string) string {
	file := locate(folder, written)
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}
