package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner/internal/cache"
)

// everything is the value of the tag match that takes a folder's files at any depth.
const everything = "**"

// nearestLevels is how deep nearest looks, which is enough for the folders that unpacking a dataset's archive makes.
const nearestLevels = 3

// nearest lists the files that match a pattern and are nearest the top of a folder.
func nearest(folder, pattern string) (parts []registry.Part, err error) {
	for depth := 0; depth < nearestLevels && parts == nil; depth++ {
		names, _ := fs.Glob(os.DirFS(folder), strings.Repeat("*/", depth)+pattern)
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() {
				parts = append(parts, registry.Part{Path: filepath.Join(folder, name), Name: path.Base(name)})
			}
		}
	}
	if parts == nil {
		return nil, fmt.Errorf("%s holds no file named %s", folder, pattern)
	}
	return parts, nil
}

// A walker lists a folder at any depth and through links. It leaves out specs, lock files, results, caches,
// hidden folders and installed packages.
type walker struct {
	*run
	top    *registry.File
	within []fs.FileInfo // the folders from the top to where the walk is
	parts  []registry.Part
}

func (r *run) walk(top *registry.File) ([]registry.Part, error) {
	w := &walker{run: r, top: top}
	err := w.visit(".", nil)
	return w.parts, err
}

// visit lists one folder. Written has the results of any output folder that it is in, by their names from the top.
func (w *walker) visit(folder string, written map[string]bool) error {
	info, entries, err := w.open(folder)
	if err != nil || entries == nil {
		return err
	}
	w.within = append(w.within, info)
	defer func() { w.within = w.within[:len(w.within)-1] }()
	if own := w.resultsIn(folder); own != nil {
		written = own
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		location := filepath.Join(w.top.Path, name)
		mode := targetMode(entry, location)
		switch {
		case mode.IsDir() && !isLeftOut(entry.Name()):
			if err := w.visit(name, written); err != nil {
				return err
			}
		case mode.IsRegular() && !written[name] && w.counts(location):
			w.parts = append(w.parts, registry.Part{Path: location, Name: name})
		}
	}
	return nil
}

// open returns a folder's entries, less a cache's. An installation has none, nor has a link back to where the walk is.
func (w *walker) open(folder string) (fs.FileInfo, []fs.DirEntry, error) {
	location := filepath.Join(w.top.Path, folder)
	info, unknown := os.Stat(location)
	entries, unread := os.ReadDir(location)
	err := cmp.Or(w.ctx.Err(), unknown, unread)
	if w.top.Guessed && isOutOfReach(err) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	isThis := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	listedInFiles := folder == "." && !w.top.Guessed
	if slices.ContainsFunc(w.within, isThis) || !listedInFiles && slices.ContainsFunc(entries, marksInstallation) {
		return nil, nil, nil
	}
	if slices.ContainsFunc(entries, isCacheFolder) {
		own, _ := os.Stat(w.cache.Dir)
		if isThis(own) || (cache.Cache{Dir: location}).Exists() {
			entries = slices.DeleteFunc(entries, isCacheFolder)
		}
	}
	return info, entries, nil
}

// isOutOfReach reports whether an error shows that no other program could read a file either.
func isOutOfReach(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)
}

func isCacheFolder(entry fs.DirEntry) bool { return slices.Contains(cache.Folders, entry.Name()) }

// targetMode is the type of an entry, or of what it links to.
func targetMode(entry fs.DirEntry, location string) fs.FileMode {
	if entry.Type()&fs.ModeSymlink != 0 {
		if target, err := os.Stat(location); err == nil {
			return target.Mode()
		}
	}
	return entry.Type()
}

// resultsIn returns the files that runs have written to a folder. Another spec's count if their folder itself is named.
func (w *walker) resultsIn(folder string) map[string]bool {
	output := w.Folder(w.experiment)
	output.Path = filepath.Join(w.top.Path, folder)
	manifest, err := output.Manifest()
	if err != nil || manifest.Files == nil || folder == "." && output.Owns(manifest) != nil {
		return nil
	}
	written := map[string]bool{}
	for _, name := range manifest.Files {
		written[path.Join(folder, name)] = true
	}
	return written
}

func isLeftOut(folder string) bool {
	installed := []string{"__pycache__", "site-packages", "dist-packages", "node_modules", "renv"}
	return folder[0] == '.' || slices.Contains(installed, folder)
}

// marksInstallation reports whether an entry shows its folder to be an environment of Python or conda, or a cache.
func marksInstallation(entry fs.DirEntry) bool {
	return slices.Contains([]string{"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}, entry.Name())
}

// specText matches a spec, and not the YAML of another program: its version, and a stage.
var specText = regexp.MustCompile(`(?ms)^version: *1\b.*^(datasets|models|solvers|bounds|analyses|plots):.*\buse:`)

func (w *walker) counts(location string) bool {
	if w.top.Sources != nil {
		return w.top.Sources(location)
	}
	if location == filepath.Clean(w.experiment.Path) || results.IsBookkeeping(filepath.Base(location)) {
		return false
	}
	switch filepath.Ext(location) {
	case ".yaml", ".yml":
		content, _ := os.ReadFile(location)
		return !specText.Match(content)
	case ".lock":
		content, _ := os.ReadFile(location)
		_, err := results.DecodeLock(content)
		return err != nil
	}
	return true
}
