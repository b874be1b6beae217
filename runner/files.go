package runner

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/spec"
)

// measure reads each file once in a run. It never trusts a size or a time in place of the content.
func (r *run) measure(path string) (registry.Part, error) {
	once, _ := r.digests.LoadOrStore(path, sync.OnceValues(func() (registry.Part, error) { return registry.Measure(path) }))
	return once.(func() (registry.Part, error))()
}

// partsOf lists a folder's files that match: those nearest the top, within three levels, or for ** all but hidden ones and Python's caches.
func partsOf(folder, pattern string) (parts []registry.Part, err error) {
	add := func(relative, name string) {
		path := filepath.Join(folder, relative)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			parts = append(parts, registry.Part{Path: path, Name: name})
		}
	}
	if pattern == "**" {
		err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && name != "." && entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "__pycache__") {
				return fs.SkipDir
			}
			add(name, name)
			return err
		})
		return parts, err
	}
	for depth := 0; depth < 3 && parts == nil; depth++ {
		names, _ := fs.Glob(os.DirFS(folder), strings.Repeat("*/", depth)+pattern)
		for _, name := range names {
			add(name, path.Base(name))
		}
	}
	if parts == nil {
		err = fmt.Errorf("%s holds no file named %s", folder, pattern)
	}
	return parts, err
}

func (r *run) hashFile(file spec.FileUse) error {
	file.Parts = []registry.Part{{Path: file.Path}}
	if info, err := os.Stat(file.Path); err == nil && info.IsDir() {
		if file.Parts, err = partsOf(file.Path, cmp.Or(file.Param, &registry.Param{Match: "**"}).Match); err != nil {
			return err
		}
	}
	for i, part := range file.Parts {
		measured, err := r.measure(part.Path)
		if err != nil {
			return err
		}
		file.Parts[i], file.Parts[i].Name = measured, part.Name
	}
	return nil
}

// filesUnchanged guards the files that a job hands to another program, which does not read them through Part.Read.
func (r *run) filesUnchanged(j *job) error {
	if _, handsOver := j.Job.Params.(registry.FileNamer); !handsOver {
		return nil
	}
	for _, file := range j.Job.Files {
		for _, part := range file.Parts {
			if err := part.Untouched(); err != nil {
				return err
			}
		}
	}
	return nil
}
