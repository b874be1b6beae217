package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results/parquetfile"
)

// This file says why a job will run, by comparing its key's lines with those of the last run.

// A jobName finds a job in another run of its spec.
type jobName struct{ stage, axes string }

type lastJob struct{ key, status string }

// lastRun reads the jobs of the last run into the same folder.
func (r *run) lastRun() map[jobName]lastJob {
	jobs := map[jobName]lastJob{}
	table, _, err := parquetfile.Read(r.Folder(r.experiment), JobsFile)
	if err != nil {
		return jobs
	}
	stage, axes := table.Column("stage"), table.Column("axes")
	key, status := table.Column("key"), table.Column("status")
	if stage == nil || axes == nil || key == nil || status == nil {
		return jobs
	}
	for row := range table.Len() {
		jobs[jobName{stage.String(row), axes.String(row)}] = lastJob{key.String(row), status.String(row)}
	}
	return jobs
}

func (r *run) explain(j *job, last map[jobName]lastJob) (Forecast, string) {
	var after []string
	for index := range r.graph.needs(j.Index) {
		need := r.finished(index)
		name := need.Job.Stage.Name
		if need.Status != Cached && !slices.Contains(after, name) {
			after = append(after, name)
		}
	}
	before, known := last[jobName{j.Job.Stage.Name, j.Job.Axes()}]
	var changes []string
	if digestPattern.MatchString(before.key) {
		if lines, found := r.cache.Lines(before.key); found {
			changes = r.changes(j, lines, after == nil)
		}
	}
	switch {
	case changes != nil:
		return WillRun, strings.Join(changes, "; ")
	case !known:
		return WillRun, "new"
	case after != nil:
		return MayRun, "after " + strings.Join(after, ", ")
	case j.doubtful:
		return WillRun, "its files changed while it ran"
	case !Status(before.status).succeeded():
		return WillRun, "it had no result last time"
	}
	return WillRun, "its result is no longer in the cache"
}

// changes compares the lines of a job's key with older ones. Inputs can be compared only once they are known.
func (r *run) changes(j *job, older []string, inputsKnown bool) (changes []string) {
	if err := r.hashFiles(j); err != nil {
		return []string{err.Error()}
	}
	old, now := byName(older), byName(r.keyLines(j))
	if old["use"] != now["use"] {
		return []string{fmt.Sprintf("use %s -> %s", old["use"], now["use"])}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if old[name] == now[name] {
			continue
		}
		if change := j.describeChange(name, old[name], now[name], inputsKnown); change != "" {
			changes = append(changes, change)
		}
	}
	return changes
}

// describeChange puts a difference in one line of a key in words. It returns "" if there is nothing to say.
func (j *job) describeChange(name, old, now string, inputsKnown bool) string {
	params := j.Job.Stage.Kind.Params
	at := slices.IndexFunc(params, func(p registry.Param) bool { return p.Name == name })
	if at < 0 {
		return describeOtherLine(name, old, now)
	}
	files := j.changedFiles(name, old)
	switch {
	case old == "": // The older code had no such parameter.
		return ""
	case files != nil:
		return "the file " + strings.Join(files, ", ") + " changed"
	case !params[at].NamesStages():
		return fmt.Sprintf("%s %s -> %s", name, readable(old), readable(now))
	case inputsKnown:
		return "its input " + name + " changed"
	}
	return ""
}

// describeOtherLine is for a line that is no parameter's.
func describeOtherLine(name, old, now string) string {
	switch {
	case name == codeLine:
		return "the program's code changed"
	case name == installedLine:
		return old + " -> " + now
	case strings.HasPrefix(name, sourcesLine):
		return "a source file in " + strings.TrimPrefix(name, sourcesLine) + " changed"
	case strings.HasPrefix(name, scratchLine):
		return strings.TrimPrefix(name, scratchLine) + " changed during the last run"
	}
	return "the file " + strings.TrimPrefix(name, fileLine) + " changed"
}

// changedFiles returns those of a parameter's files that have a digest which its old line lacks.
func (j *job) changedFiles(param, old string) (names []string) {
	isNew := func(part registry.Part) bool { return !strings.Contains(old, string(part.Digest)) }
	for _, file := range j.Job.Files {
		if file.Param != nil && file.Param.Name == param && slices.ContainsFunc(file.Parts, isNew) {
			names = append(names, file.Written)
		}
	}
	return names
}

func byName(lines []string) map[string]string {
	values := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "\t")
		values[name] = value
	}
	return values
}

// readable writes a key's JSON as a spec would.
func readable(value string) string {
	inner := strings.Trim(value, "[]")
	if inner != "" && !strings.ContainsAny(inner, ",{") {
		value = inner
	}
	if value == "null" || value == "" {
		return "unset"
	}
	return unquoter.Replace(value)
}

// unquoter takes out JSON's quotes, and writes a registry.Named as NAME: VALUE.
var unquoter = strings.NewReplacer(`{"Name":"`, "", `","Value":`, ": ", `"},`, ", ", `"}`, "", `"`, "", ",", ", ")
