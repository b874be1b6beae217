// Package spec reads a YAML file into a checked experiment: its stages, and their jobs over the sweep.
package spec

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// newestVersion is the newest version of the spec language.
const newestVersion = 1

// Limits on a spec.
const (
	maxBytes  = 1 << 20
	maxNodes  = 1_000_000
	maxJobs   = 2_000_000
	maxAxes   = 32
	maxStages = 1000
)

// An Experiment is a spec without mistakes.
type Experiment struct {
	Name, Description string
	Path, Folder      string
	Text              string   // of the file
	Overrides         []string // as given
	Resolved          string   // the spec as JSON, with aliases and overrides applied
	Axes              []results.Field
	Stages            []*Stage // each after those that it needs

	root *node
}

// Stage returns the named stage.
func (e *Experiment) Stage(name string) (*Stage, error) {
	var names []string
	for _, stage := range e.Stages {
		if names = append(names, stage.Name); stage.Name == name {
			return stage, nil
		}
	}
	return nil, fmt.Errorf("%s has no stage %q: %s", e.Path, name, registry.Suggest(name, names))
}

type loader struct {
	*Experiment
	*Mistakes
	sweep
	registry    registry.Registry
	stages      map[string]*Stage // nil for one that is declared but unusable
	paths       map[place]location
	unusable    []*node
	unknownAxes int
	generated   int // values of range, linspace and logspace so far
}

// Load reads and checks a spec. Each override is "section.stage.parameter=value".
// If the spec has mistakes, the error is a *Mistakes.
func Load(path string, kinds registry.Registry, overrides ...string) (*Experiment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text), kinds, overrides...)
}

// Parse is Load for a spec in memory. Its paths are relative to path's folder.
func Parse(path, text string, kinds registry.Registry, overrides ...string) (*Experiment, error) {
	l := &loader{
		Experiment: &Experiment{Path: path, Folder: filepath.Dir(path), Text: text, Overrides: overrides},
		Mistakes:   &Mistakes{seen: map[position]bool{}},
		registry:   kinds, stages: map[string]*Stage{}, paths: map[place]location{},
	}
	for _, kind := range kinds {
		if kind.Unusable != nil {
			return nil, kind.Unusable
		}
	}
	if root := l.readRoot(); root != nil {
		l.readTop(root)
	}
	if len(l.list) > 0 {
		return nil, l.Mistakes
	}
	return l.Experiment, nil
}

func (l *loader) readRoot() *node {
	file := &source{name: l.Path, lines: splitLines(l.Text), folders: []string{l.Folder}}
	if len(l.Text) > maxBytes {
		l.add(position{source: file}, "a spec may be 1 MiB at most: put long lists in a table, or generate them with range")
		return nil
	}
	root := parse(l.Mistakes, file, l.Text)
	if root == nil {
		if len(l.list) == 0 {
			l.add(position{source: file}, "the file is empty: `boundlab init` lists specs to start from")
		}
		return nil
	}
	if !l.isMapping(root, "a spec") {
		return nil
	}
	for _, assignment := range l.Overrides {
		l.override(root, assignment)
	}
	switch version := root.get("version"); {
	case version == nil:
		l.add(position{source: file}, "add \"version: %d\" at the top", newestVersion)
	case !results.TypeOf(version.value).Numeric():
		l.add(version.position, "the version is a number: write version: %d, without quotes", newestVersion)
		return nil
	case version.String() != fmt.Sprint(newestVersion):
		l.add(version.position, "this boundlab reads version %d, not %s: a newer spec needs a newer boundlab", newestVersion, version.described())
		return nil
	}
	return root
}

// fileName matches names that are safe as the name of a file on every system.
var fileName = regexp.MustCompile(`^[\pL\pN_]([\pL\pM\pN_ .+=,()-]*[\pL\pM\pN_)])?$`)

func (l *loader) readTop(root *node) {
	l.root, l.Resolved = root, root.String()
	l.Name = strings.TrimSuffix(filepath.Base(l.Path), filepath.Ext(l.Path))
	known := []string{"version", "name", "description", "sweep", "exclude"}
	for _, section := range registry.Sections {
		known = append(known, string(section))
	}
	for i, key := range root.keys {
		switch value := root.items[i]; {
		case !slices.Contains(known, key.text):
			l.add(key.position, "unknown key %q: %s", key.text, registry.Suggest(key.text, known))
		case value.null():
		case key.text == "name":
			if l.Name = value.text; !fileName.MatchString(l.Name) || utf8.RuneCountInString(l.Name) > 102 {
				l.add(value.position, "the name %s cannot be a folder's: use letters, digits, - and _", value.described())
			}
		case key.text == "description":
			if l.Description = strings.TrimSpace(value.text); value.kind != scalar {
				l.add(value.position, "description must be text, not %s", value.described())
			}
		case key.text == "sweep":
			l.readSweep(value)
		case slices.Contains(registry.Sections, registry.Section(key.text)):
			l.readSection(registry.Section(key.text), value)
		}
	}
	if exclude := root.get("exclude"); exclude != nil && !exclude.null() {
		l.readExclusions(exclude)
	}
	if strings.Trim(l.Name, ".") == "" {
		l.add(position{source: root.source}, "the file's name cannot name the experiment: add a name")
	}
	if len(l.stages) == 0 && len(l.list) == 0 {
		l.add(root.position, "the spec has no stages: add datasets, models and solvers")
	}
	l.expand()
}

// Description returns a spec's description, without checking the rest.
func Description(text string) string {
	var top struct{ Description string }
	_ = yaml.Unmarshal([]byte(text), &top) // a spec with mistakes has none
	return top.Description
}

func (l *loader) isMapping(n *node, what string) bool {
	if n.kind != mapping {
		l.add(n.position, "%s must be a mapping (key: value), not %s", what, n.described())
	}
	return n.kind == mapping
}

func suggestKey(name string, n *node) string {
	var known []string
	for _, key := range n.keys {
		known = append(known, key.text)
	}
	return registry.Suggest(name, known)
}
