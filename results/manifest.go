package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The files and the folder that boundlab keeps for itself in an output folder.
const (
	manifestName = ".boundlab.json"
	mutexName    = ".boundlab.mutex"
	stagingName  = ".boundlab.new"
)

// manifestFormat is the newest format of a manifest. Format 1 is a mapping from each file to its experiment's name.
const manifestFormat = 2

// A Manifest says whose results a folder holds.
type Manifest struct {
	Format int `json:"format"`
	// Names has the experiment's name. A folder of format 1 may have several.
	Names []string `json:"names"`
	// Spec is the path of the spec from the folder, so that the two can move together. Format 1 has none.
	Spec   string   `json:"spec"`
	Files  []string `json:"files"`
	Inputs Inputs   `json:"inputs,omitempty"`
	// Seals has, for the files with a File.Recipe, a digest of that and their content.
	Seals map[string]string `json:"seals,omitempty"`
}

// Inputs holds, for each stage, the SHA-256 of each file that it read.
type Inputs map[string]map[string]string

// Manifest returns the folder's manifest, which is empty if no run has written to it.
func (f Folder) Manifest() (m Manifest, err error) {
	path := filepath.Join(f.Path, manifestName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	var owners map[string]string
	switch {
	case json.Unmarshal(content, &owners) == nil && owners != nil:
		m.Format = 1
		m.Files = slices.Sorted(maps.Keys(owners))
		m.Names = slices.Compact(slices.Sorted(maps.Values(owners)))
	case json.Unmarshal(content, &m) != nil || m.Format < manifestFormat:
		return m, fmt.Errorf("%s is damaged: remove the folder, or choose another --out", path)
	case m.Format > manifestFormat:
		return m, fmt.Errorf("%s has format %d, which needs a newer boundlab", path, m.Format)
	}
	m.Files = slices.DeleteFunc(m.Files, func(name string) bool { return !filepath.IsLocal(name) })
	return m, nil
}

// IsBookkeeping reports whether a file's name is one that an output folder has besides its results.
func IsBookkeeping(name string) bool { return name == manifestName || name == mutexName }

// manifestFile completes a manifest with the folder's spec.
func (f Folder) manifestFile(m Manifest) File {
	m.Format = manifestFormat
	m.Names = []string{f.Experiment}
	m.Spec = f.pathToSpec()
	m.Files = slices.Sorted(slices.Values(m.Files))
	return File{Name: manifestName, Write: Bytes(func() ([]byte, error) { return json.MarshalIndent(m, "", "  ") })}
}

func (f Folder) pathToSpec() string {
	path := resolve(f.Spec)
	if relative, err := filepath.Rel(resolve(f.Path), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// specOf returns the whole path of a manifest's spec.
func (f Folder) specOf(m Manifest) string {
	if filepath.IsAbs(m.Spec) {
		return m.Spec
	}
	return filepath.Join(resolve(f.Path), m.Spec)
}

// resolve returns a path from the root and without links, as far as it can.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}

// Owns reports whether the manifest is of this folder's spec. Otherwise, the error says whose it is.
// A spec that has moved is known by its name, as is that of a folder of format 1.
func (f Folder) Owns(m Manifest) error {
	if len(m.Files) == 0 || m.Spec == f.pathToSpec() {
		return nil
	}
	owner := f.specOf(m)
	theirs, err := os.Stat(owner)
	if m.Spec != "" && !errors.Is(err, fs.ErrNotExist) {
		if ours, err := os.Stat(f.Spec); err == nil && os.SameFile(ours, theirs) {
			return nil
		}
		return fmt.Errorf("%s holds the results of another spec, %s", f.Path, owner)
	}
	for _, name := range m.Names {
		if name != f.Experiment {
			return fmt.Errorf("%s holds the results of another spec, named %s", f.Path, name)
		}
	}
	return nil
}
