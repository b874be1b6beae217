package spec

import (
	"errors"
	"slices"

	"github.com/boundlab/boundlab/registry"
)

// expand turns stages into jobs. It goes on past a mistake wherever that brings no false reports.
func (l *loader) expand() {
	for _, n := range l.unusable {
		l.axesIn(n)
	}
	for _, stage := range l.Stages {
		l.findAxes(stage)
	}
	for _, a := range l.axes {
		if !a.group.isUsed() {
			l.add(a.at, "no stage uses the axis %q: write $%[1]s in a parameter, or remove it", a.name)
		}
	}
	if slices.ContainsFunc(l.groups, func(g *group) bool { return len(g.rows) == 0 }) || !l.withinLimit() {
		return
	}
	for _, stage := range l.Stages {
		l.findNeeds(stage)
	}
	l.Stages = l.order()
	for _, stage := range l.Stages {
		l.inheritAxes(stage)
	}
	if !l.withinLimit() {
		return
	}
	for _, stage := range l.Stages {
		l.listJobs(stage)
	}
	l.Axes = fields(l.axes)
	for _, stage := range l.Stages {
		for _, a := range stage.axes {
			stage.Axes = append(stage.Axes, l.Axes[a.index])
		}
		l.check(stage)
	}
	for _, stage := range l.Stages {
		stage.byCell = nil
	}
	for _, g := range l.groups {
		g.forget()
	}
}

// findAxes finds the axes that a stage's own parameters use. Those in table names do not multiply its jobs.
func (l *loader) findAxes(stage *Stage) {
	for key, value := range stage.node.entries {
		at := slices.IndexFunc(stage.Kind.Params, func(p registry.Param) bool { return p.Name == key.text })
		if at >= 0 && stage.Kind.Params[at].Verbatim {
			continue
		}
		unknownBefore := l.unknownAxes
		axes := l.axesIn(value)
		switch {
		case at < 0: // The key is use, or a mistake that is already reported.
		case l.unknownAxes > unknownBefore:
			stage.values[at] = nil
			stage.broken = true
		case stage.Kind.Params[at].Holds(registry.TableName):
			stage.reads = true
			stage.stacked = unite(stage.stacked, axes)
		default:
			stage.axes = unite(stage.axes, axes)
		}
	}
}

// maxComparisons bounds the work of applying exclude to one stage, to a few seconds.
const maxComparisons = 50 * maxJobs

// withinLimit counts jobs without listing them.
func (l *loader) withinLimit() bool {
	total := 0.0
	for _, stage := range l.Stages {
		own, deciding := l.groupsOf(unite(stage.axes, stage.stacked))
		total += combinations(own)
		if total > maxJobs {
			l.add(stage.at, "with %s the sweep has %.0f jobs, over the limit of %d", stage.Name, total, maxJobs)
			return false
		}
		comparisons := combinations(own) * combinations(deciding) * float64(len(l.exclusions))
		if comparisons > maxComparisons {
			l.add(stage.at, "exclude would need over %d comparisons for %s, the limit: pair the axes instead",
				maxComparisons, stage.Name)
			return false
		}
	}
	return true
}

// findNeeds decodes only the parameters that name stages, to learn the edges before the jobs.
func (l *loader) findNeeds(stage *Stage) {
	for i, p := range stage.Kind.Params {
		value := stage.values[i]
		if value == nil || !p.NamesStages() {
			continue
		}
		for _, c := range l.cells(l.axesIn(value)) {
			job := &Job{Stage: stage}
			d := decoder{loader: l, param: &p, job: job, cell: c}
			d.decode(value, p.Field(stage.Kind.NewParams()))
			stage.addNeeds(job)
			if p.Holds(registry.TableName) { // One job stacks the tables of all the cells.
				break
			}
		}
	}
}

func (s *Stage) addNeeds(job *Job) {
	need := func(other *Stage, at position) {
		if _, known := s.needAt[other]; !known {
			s.needAt[other] = at
			s.Needs = append(s.Needs, other)
		}
	}
	for _, link := range job.Links {
		need(link.stage, link.at)
		if !slices.Contains(s.linked, link.stage) {
			s.linked = append(s.linked, link.stage)
		}
	}
	for _, source := range job.Sources {
		for _, part := range source.Parts {
			need(part.Stage, part.at)
			if !slices.Contains(s.Reads, part.Stage) {
				s.Reads = append(s.Reads, part.Stage)
			}
		}
	}
}

func (l *loader) inheritAxes(stage *Stage) {
	for _, input := range stage.linked {
		stage.axes = unite(stage.axes, input.axes)
	}
	stage.axes = l.withAuxiliaries(stage.axes)
	if stage.reads && len(stage.axes) > 0 {
		l.add(stage.at, "%s reads whole tables and runs once, so it cannot vary with the axis %q: "+
			"use the table's column of that name", stage.Name, stage.axes[0].name)
		stage.broken = true
	}
}

// listJobs finds a stage's cells, and the mistakes in each one's parameters.
func (l *loader) listJobs(stage *Stage) {
	stage.byCell = map[string]int{}
	stage.kept = map[int]*Job{}
	cells := l.cells(stage.axes)
	for index, c := range cells {
		stage.addCell(c)
		stage.byCell[c.project(stage.axes)] = index
		job := stage.decode(index)
		for _, link := range job.Links {
			input := link.stage.byCell[c.project(link.stage.axes)]
			stage.inputs = append(stage.inputs, Place{link.stage, input})
		}
		stage.inputEnds = append(stage.inputEnds, int32(len(stage.inputs)))
		// Files are seen as they are when the spec is read, and the runner notes their digests in the job.
		_, namesFiles := job.Params.(registry.FileNamer)
		if len(cells) <= fewJobs || namesFiles || len(job.Files) > 0 {
			stage.kept[index] = job
		}
	}
	if stage.Jobs == 0 {
		l.add(l.axes[0].at, "exclude removes every combination of the sweep")
		stage.broken = true
	}
}

// check links a stage's jobs to their inputs, runs their own checks, and declares the stage's tables.
func (l *loader) check(stage *Stage) {
	for _, need := range stage.Needs {
		stage.broken = stage.broken || need.broken
	}
	if stage.broken {
		return
	}
	var tables declarations
	for index := range stage.Jobs {
		job := stage.kept[index]
		if job == nil {
			job = stage.decode(index)
		}
		stage.link(job, index)
		if namer, ok := job.Params.(registry.FileNamer); ok {
			for _, file := range namer.NamedFiles(l.Folder) {
				job.Files = append(job.Files, FileUse{File: file})
			}
		}
		l.report(job, stage.Kind.CheckParams(job.Params))
		if !stage.broken {
			tables.add(l.tablesOf(job))
		}
	}
	stage.declare(tables.all)
}

// report places a stage's own errors in the spec.
func (l *loader) report(job *Job, err error) {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range several.Unwrap() {
			l.report(job, one)
		}
	} else if err != nil {
		fault, _ := errors.AsType[registry.Fault](err)
		l.add(job.Stage.positionOf(fault.Param), "%s: %v", job, err)
		job.Stage.broken = true
	}
}
