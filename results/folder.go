package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// A Folder holds the results of one run of one spec. It never touches a file that no run wrote.
type Folder struct {
	Path       string
	Experiment string // the spec's name
	Spec       string // the spec's path
}

// A File is one of a run's files. Its content is asked for only as it is written.
type File struct {
	Name  string // within the folder, with slashes
	Write func(io.Writer) error
	// Recipe, if set, identifies all that decides the content, and is quicker to make. A file that the folder
	// has from the same recipe, undamaged, is not made again.
	Recipe func() string
}

// Bytes returns a File.Write for content that is made in memory.
func Bytes(content func() ([]byte, error)) func(io.Writer) error {
	return func(w io.Writer) error {
		made, err := content()
		if err == nil {
			_, err = w.Write(made)
		}
		return err
	}
}

// FileName names the file of a stage's table.
func FileName(stage, table string) string {
	if table != "" {
		stage += "." + table
	}
	return stage + ".parquet"
}

// Check reports whether the spec may write the named files.
func (f Folder) Check(names []string) error {
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	_, err = f.check(names)
	return err
}

func (f Folder) check(names []string) (Manifest, error) {
	m, err := f.Manifest()
	if err != nil {
		return m, err
	}
	if err := f.Owns(m); err != nil {
		return m, fmt.Errorf("%w: choose another --out, or remove the folder", err)
	}
	for _, name := range without(names, m.Files) {
		path := filepath.Join(f.Path, name)
		if _, err := os.Lstat(path); err == nil {
			return m, fmt.Errorf("%s was not written by boundlab: move it, or choose another --out", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return m, err
		}
	}
	return m, nil
}

// lock waits until no other run is writing to the folder. The system lets go of it if the process dies.
func (f Folder) lock() (unlock func(), err error) {
	if err := os.MkdirAll(f.Path, 0o777); err != nil {
		return nil, err
	}
	path := filepath.Join(f.Path, mutexName)
	unlock, err = lockedfile.MutexAt(path).Lock()
	if errors.Is(err, errors.ErrUnsupported) { // Some clusters' file systems are mounted without locks.
		return func() {}, nil
	}
	if folder, unknown := os.Stat(f.Path); err == nil && unknown == nil {
		_ = os.Chmod(path, folder.Mode().Perm()&0o666) // Whoever may write to the folder may lock it.
	}
	return unlock, err
}

// Write replaces the last run's files with this one's. It writes all the new files aside before it removes any old
// one, and removes all the old before it moves any in. So a full disk changes nothing, and a kill mixes nothing.
func (f Folder) Write(files []File, inputs Inputs) error {
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = file.Name
	}
	old, err := f.check(names)
	if err != nil {
		return err
	}
	staging := filepath.Join(f.Path, stagingName)
	defer func() { _ = os.RemoveAll(staging) }()
	staged, err := f.stageAll(staging, files, old.Seals)
	if err != nil {
		return err
	}
	next := Manifest{Files: names, Inputs: inputs, Seals: map[string]string{}}
	outgoing := without(old.Files, names)
	for _, file := range staged {
		if file.seal != "" {
			next.Seals[file.name] = file.seal
		}
		if file.aside != "" {
			outgoing = append(outgoing, file.name)
		}
	}
	// In this order a file is listed for as long as it exists, so that a run after a kill knows it for ours.
	// The manifest too is written aside first, since it needs room on the disk.
	manifest, err := f.stage(f.manifestFile(next), filepath.Join(staging, manifestName), "")
	if err != nil {
		return err
	}
	if err := f.remove(outgoing); err != nil {
		return err
	}
	return f.moveIn(append([]stagedFile{manifest}, staged...))
}

// remove deletes files, and the folders that this empties.
func (f Folder) remove(names []string) error {
	for _, name := range names {
		if err := os.Remove(filepath.Join(f.Path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		parent := filepath.Join(f.Path, filepath.Dir(name))
		if info, err := os.Lstat(parent); err == nil && info.IsDir() && filepath.Dir(name) != "." {
			_ = os.Remove(parent) // It fails unless the folder is empty.
		}
	}
	return nil
}

func (f Folder) moveIn(staged []stagedFile) error {
	for _, file := range staged {
		if file.aside == "" {
			continue
		}
		path := filepath.Join(f.Path, file.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.Rename(file.aside, path); err != nil {
			return err
		}
	}
	return nil
}

// without returns the names that are not among the others.
func without(names, others []string) []string {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	})
}
