package spec

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// A Stage is one entry of a section.
type Stage struct {
	Name  string
	Kind  *registry.Kind
	Axes  []results.Field // those that it or its inputs use
	Jobs  int             // counts them
	Needs []*Stage
	// Reads has those of Needs whose tables it reads. It then has one job.
	Reads []*Stage
	// Tables declares its tables, axes included. They have no rows.
	Tables []*results.Table

	at      position
	node    *node
	values  []*node // of each of the kind's parameters; nil if not given
	axes    []*axis
	stacked []*axis  // the axes that name its tables
	linked  []*Stage // whose values it takes, and whose axes it therefore has
	needAt  map[*Stage]position
	byCell  map[string]int // the index of each job, while the spec is checked
	reads   bool           // whole tables
	broken  bool           // It or a stage before it has a mistake, so further checks would only repeat that.
	jobList
}

var stageName = regexp.MustCompile(`^[\pL_][\pL\pM\pN_-]*$`)

// maxStageNameLength is in characters. The name starts those of the stage's files, which file systems limit.
const maxStageNameLength = 81

func (l *loader) readSection(section registry.Section, n *node) {
	if !l.isMapping(n, string(section)) {
		return
	}
	for name, entry := range n.entries {
		if len(l.stages) == maxStages {
			l.add(n.position, "a spec may have %d stages at most: sweep instead", maxStages)
			return
		}
		l.checkStageName(name)
		stage := l.readStage(section, name, entry)
		l.stages[name.text] = stage
		if stage != nil {
			l.Stages = append(l.Stages, stage)
		} else if section != registry.Plots { // A plot's dollar signs may be mathematics.
			l.unusable = append(l.unusable, entry)
		}
	}
}

// checkStageName ignores case, since files whose names differ in case alone collide on macOS and Windows.
func (l *loader) checkStageName(name *node) {
	for other := range l.stages {
		if strings.EqualFold(other, name.text) {
			l.add(name.position, "another stage is already named %q", other)
		}
	}
	if !stageName.MatchString(name.text) || utf8.RuneCountInString(name.text) > maxStageNameLength {
		l.add(name.position, "%q cannot name a stage: start with a letter, and use letters, digits, _ and -", name.text)
	}
	if strings.EqualFold(name.text, "jobs") {
		l.add(name.position, "a stage cannot be named jobs, as jobs.parquet lists the run's jobs")
	}
}

func (l *loader) readStage(section registry.Section, name, n *node) *Stage {
	if !l.isMapping(n, "the stage "+name.text) {
		return nil
	}
	kind := l.readKind(section, name, n.get("use"))
	if kind == nil {
		return nil
	}
	stage := &Stage{Name: name.text, Kind: kind, at: name.position, node: n, needAt: map[*Stage]position{}}
	stage.loader = l
	var known, missing []string
	for _, p := range kind.Params {
		given := n.get(p.Name)
		known = append(known, p.Name)
		stage.values = append(stage.values, given)
		absent := given == nil || given.kind == list && len(given.items) == 0
		if p.Required && absent {
			missing = append(missing, p.Name)
		}
	}
	for _, key := range n.keys {
		if key.text != "use" && !slices.Contains(known, key.text) {
			l.add(key.position, "%s has no parameter %q: %s", kind.Name, key.text, registry.Suggest(key.text, known))
			stage.broken = true
		}
	}
	if len(missing) > 0 {
		l.add(name.position, "%s needs %s: see `boundlab stages %s`",
			name.text, strings.Join(missing, " and "), kind.Name)
		stage.broken = true
	}
	return stage
}

func (l *loader) readKind(section registry.Section, name, use *node) *registry.Kind {
	choices := l.registry.In(section).Names()
	if use == nil {
		l.add(name.position, "%s needs \"use\": %s", name.text, registry.Suggest("", choices))
		return nil
	}
	if kind := l.registry.Find(section, use.text); kind != nil {
		return kind
	}
	elsewhere := l.registry.Where(func(k *registry.Kind) bool { return k.Name == use.text })
	switch {
	case strings.HasPrefix(use.text, "$"):
		l.add(use.position, "use cannot be swept: declare a stage of each kind, and sweep over their names")
	case len(elsewhere) > 0:
		l.add(use.position, "%s belongs under %s, not %s", use.text, elsewhere[0].Section, section)
	default:
		l.add(use.position, "unknown kind of stage %s: %s", use.described(), registry.Suggest(use.text, choices))
	}
	return nil
}

// positionOf is where a parameter is written, or else where the stage is.
func (s *Stage) positionOf(param string) position {
	if n := s.node.get(param); n != nil {
		return n.position
	}
	return s.at
}

// Table returns the declaration of one of the stage's tables, or nil.
func (s *Stage) Table(name string) *results.Table {
	for _, table := range s.Tables {
		if table.Name == name {
			return table
		}
	}
	return nil
}

// Files names the files that the stage writes.
func (s *Stage) Files() (names []string) {
	for _, table := range s.Tables {
		names = append(names, results.FileName(s.Name, table.Name))
	}
	for _, extension := range s.Kind.Files {
		names = append(names, s.Name+"."+extension)
	}
	return names
}
