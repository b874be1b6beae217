package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/results/parquetfile"
	"github.com/boundlab/boundlab/runner"
)

// A run is what an output folder says of the run that wrote it.
type run struct {
	folder   results.Folder
	manifest results.Manifest
	footer   map[string]string
	files    map[string]bool // its results; the plots and the report only redraw them

	sweep   map[string]any
	exclude any
	stages  map[string]stage
}

// A stage is an entry of the spec, and what became of its jobs.
type stage struct {
	section registry.Section
	kind    *registry.Kind // nil if this program does not know it
	params  map[string]any
	jobs    map[string]job // by their axes
}

type job struct{ key, status, message string }

func (j job) succeeded() bool {
	return j.status == string(runner.Ran) || j.status == string(runner.Cached)
}

func openRun(path string, kinds registry.Registry) (*run, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: diff compares two output folders, such as out/NAME", path)
	}
	r := &run{folder: results.Folder{Path: path}, files: map[string]bool{}, stages: map[string]stage{}}
	jobs, footer, err := parquetfile.Read(r.folder, runner.JobsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not the output folder of a run that has ended: it has no %s",
			path, runner.JobsFile)
	} else if err != nil {
		return nil, err
	}
	r.footer = footer
	if !r.readSpec(kinds) || !r.readJobs(jobs) {
		return nil, fmt.Errorf("the %s in %s was not written by boundlab", runner.JobsFile, path)
	}
	return r, r.listFiles()
}

func (r *run) readSpec(kinds registry.Registry) bool {
	var top map[string]any
	if json.Unmarshal([]byte(r.footer[runner.SpecEntry]), &top) != nil {
		return false
	}
	r.sweep, _ = top["sweep"].(map[string]any)
	r.exclude = top["exclude"]
	for _, section := range registry.Sections {
		entries, _ := top[string(section)].(map[string]any)
		for name, entry := range entries {
			params, _ := entry.(map[string]any)
			use, _ := params["use"].(string)
			r.stages[name] = stage{section, kinds.Find(section, use), params, map[string]job{}}
		}
	}
	return true
}

func (r *run) readJobs(table *results.Table) bool {
	for _, name := range []string{"stage", "axes", "key", "status", "error"} {
		if table.Column(name) == nil {
			return false
		}
	}
	for row := range table.Len() {
		cell := func(name string) string { return table.Column(name).String(row) }
		owner, known := r.stages[cell("stage")]
		if !known {
			return false
		}
		owner.jobs[cell("axes")] = job{cell("key"), cell("status"), cell("error")}
	}
	return true
}

// listFiles finds the results. A copy of a folder may have lost the hidden manifest, and then only tables count.
func (r *run) listFiles() (err error) {
	if r.manifest, err = r.folder.Manifest(); err != nil {
		return err
	}
	names := r.manifest.Files
	if !r.listsFiles() {
		names, _ = fs.Glob(os.DirFS(r.folder.Path), "*.parquet") // The pattern is valid.
	}
	for _, name := range names {
		if owner, known := r.stages[stageOf(name)]; known && owner.section != registry.Plots {
			r.files[name] = true
		}
	}
	return nil
}

// stageOf returns the start of STAGE.parquet, STAGE.TABLE.parquet or STAGE/FILE.
func stageOf(file string) string {
	if end := strings.IndexAny(file, "./"); end >= 0 {
		return file[:end]
	}
	return file
}

func (r *run) listsFiles() bool { return r.manifest.Format > 0 }

// recordsData reports whether the folder has the digests of the files that the run read.
func (r *run) recordsData() bool { return r.manifest.Format > 1 }

// data returns the SHA-256 of each file that the run read.
func (r *run) data() map[string]string {
	all := map[string]string{}
	for _, files := range r.manifest.Inputs {
		maps.Copy(all, files)
	}
	return all
}

// program names what wrote the folder. Builds from source all have one version, so the footers help to tell them apart.
func (r *run) program() string {
	name := "boundlab " + r.footer[runner.VersionEntry]
	if r.footer[results.RolesEntry] == "" {
		name += " with an older footer"
	}
	return name
}

func (r *run) hasAxis(name string) bool {
	for group := range r.sweep {
		for axis := range strings.SplitSeq(group, ",") {
			if strings.TrimSpace(axis) == name {
				return true
			}
		}
	}
	return false
}

// read returns a table with its keys marked. If its footer does not name them, they are the axes, t, and
// what any of the run's stages declares to be a key.
func (r *run) read(name string) (*results.Table, error) {
	table, footer, err := parquetfile.Read(r.folder, name)
	if err != nil || footer[results.RolesEntry] != "" {
		return table, err
	}
	keys := []string{"t"}
	for _, s := range r.stages {
		if s.kind == nil {
			continue
		}
		for _, declared := range s.kind.Tables {
			keys = append(keys, results.Names(declared.Keys())...)
		}
	}
	for _, c := range table.Columns {
		c.Key = r.hasAxis(c.Name) || slices.Contains(keys, c.Name)
	}
	return table, nil
}
