package diff

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// compareSettings compares the specs as they ran. Where the jobs are the same, a spec was only spelled otherwise.
func (c *comparison) compareSettings() {
	if !c.sameSweep() {
		c.compareValues("sweep.", c.a.sweep, c.b.sweep)
		c.compareValue("exclude", c.a.exclude, c.b.exclude)
	}
	for _, name := range results.KeysOf(c.a.stages, c.b.stages) {
		a, inA := c.a.stages[name]
		b, inB := c.b.stages[name]
		switch {
		case !inB:
			c.Settings = append(c.Settings, fmt.Sprintf("%s.%s: %s", a.section, name, c.onlyIn(true)))
		case !inA:
			c.Settings = append(c.Settings, fmt.Sprintf("%s.%s: %s", b.section, name, c.onlyIn(false)))
		case !sameKeys(a, b):
			c.compareParams(name, a, b)
		}
	}
}

func (c *comparison) compareParams(name string, a, b stage) {
	for _, param := range results.KeysOf(a.params, b.params) {
		if !reflect.DeepEqual(a.meaning(param), b.meaning(param)) {
			c.compareValue(fmt.Sprintf("%s.%s.%s", b.section, name, param), a.params[param], b.params[param])
		}
	}
}

// meaning returns a parameter's value in one spelling: with its default filled in, and as a list if it is one.
func (s stage) meaning(name string) any {
	value := s.params[name]
	if s.kind == nil {
		return value
	}
	for _, p := range s.kind.Params {
		if p.Name != name {
			continue
		}
		if value == nil {
			_ = json.Unmarshal(p.Default, &value) // Without a default, it stays nil.
		}
		if _, isList := value.([]any); !isList && value != nil && registry.ShapeOf(p.Type) == registry.List {
			return []any{value}
		}
	}
	return value
}

// sameSweep reports whether each stage has its jobs at the same values of the same axes in both runs.
func (c *comparison) sameSweep() bool {
	for _, name := range results.KeysOf(c.a.stages, c.b.stages) {
		if !maps.EqualFunc(c.a.stages[name].jobs, c.b.stages[name].jobs, func(job, job) bool { return true }) {
			return false
		}
	}
	return true
}

// sameKeys reports whether a stage has the same jobs in both runs, with all that decides their results.
func sameKeys(a, b stage) bool {
	sameKey := func(x, y job) bool { return x.key != "" && x.key == y.key }
	return len(a.jobs) > 0 && maps.EqualFunc(a.jobs, b.jobs, sameKey)
}

func (c *comparison) compareValues(prefix string, a, b map[string]any) {
	for _, name := range results.KeysOf(a, b) {
		c.compareValue(prefix+name, a[name], b[name])
	}
}

// compareValue goes into mappings, so that it names the entry that changed.
func (c *comparison) compareValue(name string, a, b any) {
	entriesA, mappingA := a.(map[string]any)
	entriesB, mappingB := b.(map[string]any)
	if mappingA && mappingB {
		c.compareValues(name+".", entriesA, entriesB)
	} else if !reflect.DeepEqual(a, b) {
		c.Settings = append(c.Settings, fmt.Sprintf("%s: %s -> %s", name, written(a), written(b)))
	}
}

// written gives a setting as a spec could have it.
func written(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "not set"
	case string:
		return strconv.Quote(v)
	case []any:
		for _, item := range v {
			parts = append(parts, written(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+": "+written(v[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return results.Format(value)
}

func (c *comparison) compareData() {
	for _, r := range []*run{c.a, c.b} {
		if !r.recordsData() {
			c.note("%s has no record of its data files.", r.folder.Path)
		}
	}
	if !c.a.recordsData() || !c.b.recordsData() {
		c.inferData()
		return
	}
	a, b := c.a.data(), c.b.data()
	changed, gone, added := results.CompareFiles(a, b)
	for _, name := range changed {
		c.Data = append(c.Data, fmt.Sprintf("%s: changed (SHA-256 %.12s -> %.12s)", name, a[name], b[name]))
	}
	for _, name := range gone {
		c.Data = append(c.Data, name+": read "+c.onlyIn(true))
	}
	for _, name := range added {
		c.Data = append(c.Data, name+": read "+c.onlyIn(false))
	}
}

// inferData finds changed files without their digests. If one program gave a job two keys from the same
// settings and no input, only the job's files are left to differ.
func (c *comparison) inferData() {
	if !c.sameProgram() {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.a.stages)) {
		a, b := c.a.stages[name], c.b.stages[name]
		if files := a.ownFiles(); files != nil && reflect.DeepEqual(a.params, b.params) && someKeyDiffers(a, b) {
			c.note("%s has the same settings and another key: %s changed, unless the program was rebuilt.",
				name, strings.Join(files, " or "))
		}
	}
}

// ownFiles returns the files that a stage names, if it takes nothing from other stages.
func (s stage) ownFiles() (files []string) {
	if s.kind == nil {
		return nil
	}
	for _, p := range s.kind.Params {
		value := s.params[p.Name]
		switch {
		case value == nil:
		case p.NamesStages():
			return nil
		case p.Holds(registry.Path):
			files = append(files, written(value))
		}
	}
	return files
}

func someKeyDiffers(a, b stage) bool {
	for axes, first := range a.jobs {
		if second, inBoth := b.jobs[axes]; inBoth && first.key != second.key {
			return true
		}
	}
	return false
}

// compareJobs names the jobs that have a result in just one of the runs.
func (c *comparison) compareJobs() {
	for _, name := range results.KeysOf(c.a.stages, c.b.stages) {
		jobsA, jobsB := c.a.stages[name].jobs, c.b.stages[name].jobs
		for _, axes := range slices.Sorted(maps.Keys(jobsA)) {
			a := jobsA[axes]
			b, inBoth := jobsB[axes]
			if !inBoth || a.succeeded() == b.succeeded() {
				continue
			}
			title, unlucky := name, a
			if axes != "" {
				title += " (" + axes + ")"
			}
			if a.succeeded() {
				unlucky = b
			}
			cause, _, _ := strings.Cut(unlucky.message, "\n")
			c.Jobs = append(c.Jobs, fmt.Sprintf("%s: %s %s: %s", title, unlucky.status, c.onlyIn(b.succeeded()), cause))
		}
	}
}
