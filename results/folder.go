package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/sync/errgroup"
)

// manifestName is the file that lists what runs have written to a folder, each with its experiment's name.
const manifestName = ".boundlab.json"

// A Folder is where an experiment's results go. It never touches a file that no run wrote.
type Folder struct{ Path, Experiment string }

// FileName names the file of a stage's table.
func FileName(stage, table string) string {
	if table != "" {
		stage += "." + table
	}
	return stage + ".parquet"
}

// Claim checks that the named files are free to write, and records them as the experiment's.
func (f Folder) Claim(names []string) error {
	owners, err := f.owners()
	if err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(f.Path, name)
		if _, absent := os.Lstat(path); absent == nil && owners[name] == "" {
			// A run beside this one records a file before it writes it.
			if again, _ := f.owners(); again[name] == "" {
				return fmt.Errorf("%s was not written by boundlab: move it, or choose another --out", path)
			}
		}
		owners[name] = f.Experiment
	}
	return f.record(owners)
}

// Write replaces the files, each atomically. With prune, it removes the experiment's other files.
func (f Folder) Write(files map[string][]byte, prune bool) error {
	if err := f.Claim(slices.Sorted(maps.Keys(files))); err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(8) // they wait for the disk
	for name, content := range files {
		writers.Go(func() error { return WriteFile(filepath.Join(f.Path, name), content) })
	}
	if err := writers.Wait(); err != nil || !prune {
		return err
	}
	owners, err := f.owners()
	if err != nil {
		return err
	}
	for name, owner := range owners {
		if _, current := files[name]; current || owner != f.Experiment || filepath.Base(name) != name {
			continue
		}
		if err := os.Remove(filepath.Join(f.Path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		delete(owners, name)
	}
	return f.record(owners)
}

// Read returns a table, and its footer.
func (f Folder) Read(name string) (*Table, map[string]string, error) {
	path := filepath.Join(f.Path, name)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	t, footer, err := readParquet(content)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, footer, nil
}

func (f Folder) owners() (map[string]string, error) {
	owners, path := map[string]string{}, filepath.Join(f.Path, manifestName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return owners, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, &owners); err != nil || owners == nil {
		return nil, fmt.Errorf("%s is damaged: remove the folder, or choose another --out", path)
	}
	return owners, nil
}

func (f Folder) record(owners map[string]string) error {
	content, _ := json.MarshalIndent(owners, "", "  ")
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return err
	}
	return WriteFile(filepath.Join(f.Path, manifestName), content)
}

// WriteFile replaces a file atomically and durably, unless it already has the content.
func WriteFile(path string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := maybe.WriteFile(path, content, 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
