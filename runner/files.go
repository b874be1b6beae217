package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/spec"
)

// A fileState is a file as this run first saw it.
type fileState struct {
	digest registry.Digest
	info   fs.FileInfo
}

func hash(path string) (state fileState, err error) {
	if state.info, err = os.Stat(path); err != nil {
		return state, err
	}
	if !state.info.Mode().IsRegular() {
		return state, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return state, err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	state.digest = registry.Digest(hex.EncodeToString(sum.Sum(nil)))
	return state, err
}

// state reads each file once in a run. It never trusts a size or a time in place of the content.
func (r *run) state(path string) (fileState, error) {
	once, _ := r.digests.LoadOrStore(path, sync.OnceValues(func() (fileState, error) { return hash(path) }))
	return once.(func() (fileState, error))()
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
		state, err := r.state(part.Path)
		if err != nil {
			return err
		}
		file.Parts[i].Digest = state.digest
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
			before, _ := r.state(part.Path)
			if now, err := hash(part.Path); err != nil || now.digest != before.digest || !now.info.ModTime().Equal(before.info.ModTime()) {
				return fmt.Errorf("%s changed during the run: run again", part.Path)
			}
		}
	}
	return nil
}
