package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
)

// stageNamed finds a stage. It is silent about one whose own mistake is already reported.
func (d *decoder) stageNamed(n *node, name string) *Stage {
	stage, declared := d.stages[name]
	if !declared {
		d.fail(n, "no stage is named %q: %s", name, registry.Suggest(name, slices.Sorted(maps.Keys(d.stages))))
	}
	d.failed = d.failed || stage == nil
	return stage
}

func (d *decoder) readLink(n *node, link *registry.Link, wants reflect.Type) {
	stage := d.stageNamed(n, n.text)
	if stage == nil {
		return
	}
	fits := func(kind *registry.Kind) bool { return kind.Value != nil && kind.Value.AssignableTo(wants) }
	if !fits(stage.Kind) {
		choices := strings.Join(d.registry.Where(fits).Names(), ", ")
		d.fail(n, "%q is a %s, and this takes one of: %s", stage.Name, stage.Kind.Name, choices)
		return
	}
	link.Stage = stage.Name
	d.job.Links = append(d.job.Links, LinkUse{Link: link, stage: stage, at: n.position})
}

// readSource reads STAGE or STAGE.TABLE. A name with axes in it stacks the tables that their values name.
func (d *decoder) readSource(n *node, source *registry.Source) {
	axes := d.withAuxiliaries(d.axesIn(n))
	use := SourceUse{Source: source, axes: axes}
	source.Name = strings.NewReplacer("$", "", "{", "", "}", "").Replace(n.text)
	for _, c := range d.cells(axes) {
		name, _ := d.substitute(n, c)
		if name.kind != scalar {
			d.fail(name, "expected a table name, not %s", name.described())
			return
		}
		stageName, table, _ := strings.Cut(name.text, ".")
		if stage := d.stageNamed(name, stageName); stage != nil {
			use.Parts = append(use.Parts, TablePart{stage, table, coordinates(axes, c), name.position})
		}
	}
	d.job.Sources = append(d.job.Sources, use)
}

// order sorts the stages so that each follows those that it needs, and reports cycles.
func (l *loader) order() (sorted []*Stage) {
	var path []*Stage
	done := map[*Stage]bool{}
	var visit func(*Stage)
	visit = func(stage *Stage) {
		if done[stage] {
			return
		}
		path = append(path, stage)
		for _, need := range stage.Needs {
			if start := slices.Index(path, need); start >= 0 {
				l.reportCycle(path[start:])
			} else {
				visit(need)
			}
		}
		path = path[:len(path)-1]
		done[stage] = true
		sorted = append(sorted, stage)
	}
	for _, stage := range l.Stages {
		visit(stage)
	}
	return sorted
}

// reportCycle takes stages that each need the next, and of which the last needs the first.
func (l *loader) reportCycle(cycle []*Stage) {
	var names []string
	for _, stage := range cycle {
		stage.broken = true
		names = append(names, stage.Name)
	}
	first, last := cycle[0], cycle[len(cycle)-1]
	l.add(last.needAt[first], "the stages form a cycle: %s -> %s", strings.Join(names, " -> "), first.Name)
}
