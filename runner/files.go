package runner

import (
	"cmp"
	"iter"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/spec"
)

// once returns what compute first gave for the key.
func once[T any](known *sync.Map, key any, compute func() (T, error)) (T, error) {
	answer, _ := known.LoadOrStore(key, sync.OnceValues(compute))
	return answer.(func() (T, error))()
}

// measure reads each file once in a run. It never trusts a size or a time in place of the content.
func (r *run) measure(path string) (registry.Part, error) {
	return once(&r.measured, path, func() (registry.Part, error) { return registry.Measure(path) })
}

// A selection is some of the files at a path.
type selection struct {
	path, match      string
	guessed, sources bool
}

func selectionOf(file spec.FileUse) selection {
	s := selection{path: file.Path, match: everything, guessed: file.Guessed, sources: file.Sources != nil}
	if file.Param != nil {
		s.match = file.Param.Match
	}
	return s
}

// hashFiles fills in the parts of a job's files. All the jobs of a run see a folder as the first one did.
func (r *run) hashFiles(j *job) (err error) {
	for _, file := range j.Job.Files {
		measure := func() ([]registry.Part, error) { return r.measureAll(file) }
		file.Parts, err = once(&r.measured, selectionOf(file), measure)
		if err != nil {
			return err
		}
		r.setScratchAside(j, file)
	}
	return nil
}

func (r *run) measureAll(file spec.FileUse) (measured []registry.Part, err error) {
	parts, err := r.list(file)
	if err != nil {
		return nil, err
	}
	for _, listed := range parts {
		part, err := r.measure(listed.Path)
		if file.Guessed && isOutOfReach(err) {
			continue
		}
		if err = cmp.Or(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		part.Name = listed.Name
		measured = append(measured, part)
	}
	return measured, nil
}

// list returns the file itself, or those of the folder that count.
func (r *run) list(file spec.FileUse) ([]registry.Part, error) {
	if info, err := os.Stat(file.Path); err != nil || !info.IsDir() {
		return []registry.Part{{Path: file.Path}}, nil //nolint:nilerr // Measuring it gives the error.
	}
	if match := selectionOf(file).match; match != everything {
		return nearest(file.Path, match)
	}
	return r.walk(file.File)
}

// digests returns the SHA-256 of each file of some jobs, by its name in the spec.
func digests(jobs iter.Seq[*job], withSources bool) map[string]string {
	all := map[string]string{}
	seen := map[selection]bool{}
	for j := range jobs {
		for _, file := range j.Job.Files {
			named := selectionOf(file)
			named.path = file.Written
			if seen[named] || file.Parts == nil || named.sources && !withSources {
				continue
			}
			seen[named] = true
			for _, part := range file.Parts {
				all[path.Join(filepath.ToSlash(file.Written), part.Name)] = string(part.Digest)
			}
		}
	}
	return all
}

// inputs lists the files that each stage has read.
func (r *run) inputs() results.Inputs {
	inputs := results.Inputs{}
	for _, s := range r.stages {
		if files := digests(r.wholeJobs(s), true); len(files) > 0 {
			inputs[s.Name] = files
		}
	}
	return inputs
}
