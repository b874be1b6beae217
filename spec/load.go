package spec

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// newestVersion is the newest version of the spec language.
const newestVersion = 1

// These limits are far above what people write, and keep the check of any spec to seconds.
const (
	maxBytes  = 1 << 20
	maxNodes  = 1_000_000
	maxJobs   = 2_000_000
	maxAxes   = 32
	maxStages = 1000
)

// maxNameLength is in characters. The name becomes a folder's and a lock file's, which file systems limit.
const maxNameLength = 102

// A loader builds an experiment, and collects its mistakes instead of stopping at the first.
type loader struct {
	*Experiment
	*Mistakes
	sweep
	registry    registry.Registry
	stages      map[string]*Stage // nil for one that is declared but unusable
	paths       map[place]location
	unusable    []*node
	decoding    sync.Mutex // lets one goroutine at a time decode a job again
	unknownAxes int        // mentions of axes that do not exist, so far
	generated   int        // values of range, linspace and logspace so far
}

// Load reads and checks a spec. Each override is "section.stage.parameter=value".
// If the spec has mistakes, the error is a *Mistakes.
func Load(path string, kinds registry.Registry, overrides ...string) (*Experiment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, string(text), kinds, overrides...)
}

// Parse is Load for a spec in memory. Its paths are relative to path's folder.
func Parse(path, text string, kinds registry.Registry, overrides ...string) (*Experiment, error) {
	for _, kind := range kinds {
		if kind.Unusable != nil {
			return nil, kind.Unusable
		}
	}
	l := &loader{
		Experiment: &Experiment{Path: path, Folder: filepath.Dir(path), Text: text, Overrides: overrides},
		Mistakes:   newMistakes(),
		registry:   kinds,
		stages:     map[string]*Stage{},
		paths:      map[place]location{},
	}
	if root := l.readRoot(); root != nil {
		l.readTop(root)
		l.expand()
	}
	if l.found() {
		return nil, l.Mistakes
	}
	return l.Experiment, nil
}

// readRoot parses the text and applies the overrides. It returns nil if there is no sense in going on.
func (l *loader) readRoot() *node {
	file := &source{name: l.Path, lines: splitLines(l.Text), folders: []string{l.Folder}}
	wholeFile := position{source: file}
	if len(l.Text) > maxBytes {
		l.add(wholeFile, "a spec may be 1 MiB at most: put long lists in a table, or generate them with range")
		return nil
	}
	root := parse(l.Mistakes, file, l.Text)
	if root == nil && !l.found() {
		l.add(wholeFile, "the file is empty: `boundlab init` lists specs to start from")
	}
	if root == nil || !l.isMapping(root, "a spec") {
		return nil
	}
	for _, assignment := range l.Overrides {
		l.override(root, assignment)
	}
	version := root.get("version")
	if version == nil {
		l.add(wholeFile, "add \"version: %d\" at the top", newestVersion)
	} else if !l.isKnownVersion(version) {
		return nil
	}
	return root
}

func (l *loader) isKnownVersion(version *node) bool {
	switch {
	case !results.TypeOf(version.value).Numeric():
		l.add(version.position, "the version is a number: write version: %d, without quotes", newestVersion)
	case version.String() != fmt.Sprint(newestVersion):
		l.add(version.position, "this boundlab reads version %d, not %s: a newer spec needs a newer boundlab",
			newestVersion, version.described())
	default:
		return true
	}
	return false
}

// readTop reads the entries at the top of the spec.
func (l *loader) readTop(root *node) {
	l.root = root
	l.Resolved = root.String()
	l.Name = strings.TrimSuffix(filepath.Base(l.Path), filepath.Ext(l.Path))
	known := []string{"version", "name", "description", "sweep", "exclude"}
	for _, section := range registry.Sections {
		known = append(known, string(section))
	}
	for key, value := range root.entries {
		switch {
		case !slices.Contains(known, key.text):
			l.add(key.position, "unknown key %q: %s", key.text, registry.Suggest(key.text, known))
		case value.null():
		case key.text == "name":
			l.readName(value)
		case key.text == "description":
			l.readDescription(value)
		case key.text == "sweep":
			l.readSweep(value)
		case slices.Contains(registry.Sections, registry.Section(key.text)):
			l.readSection(registry.Section(key.text), value)
		}
	}
	// Exclusions need the axes, which may come later in the file.
	if exclude := root.get("exclude"); exclude != nil && !exclude.null() {
		l.readExclusions(exclude)
	}
	if strings.Trim(l.Name, ".") == "" {
		l.add(position{source: root.source}, "the file's name cannot name the experiment: add a name")
	}
	if len(l.stages) == 0 && !l.found() {
		l.add(root.position, "the spec has no stages: add datasets, models and solvers")
	}
}

// fileName matches names that are safe as the name of a file on every system.
var fileName = regexp.MustCompile(`^[\pL\pN_]([\pL\pM\pN_ .+=,()-]*[\pL\pM\pN_)])?$`)

func (l *loader) readName(n *node) {
	l.Name = n.text
	if !fileName.MatchString(l.Name) || utf8.RuneCountInString(l.Name) > maxNameLength {
		l.add(n.position, "the name %s cannot be a folder's: use letters, digits, - and _", n.described())
	}
}

func (l *loader) readDescription(n *node) {
	l.Description = strings.TrimSpace(n.text)
	if n.kind != scalar {
		l.add(n.position, "description must be text, not %s", n.described())
	}
}

// Description returns a spec's description, without checking the rest.
func Description(text string) string {
	var top struct{ Description string }
	_ = yaml.Unmarshal([]byte(text), &top) // A spec with mistakes has none.
	return top.Description
}
