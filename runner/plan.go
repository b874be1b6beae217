package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/spec"
)

// A Forecast is what a run would do with a job.
type Forecast string

// The forecasts. A job may run if it is unchanged itself but follows one that will: it does so only if its inputs come out differently.
const (
	WillRun  Forecast = "will run"
	MayRun   Forecast = "may run"
	IsCached Forecast = "cached"
)

// A Step is one job's place in a plan.
type Step struct {
	Job      *spec.Job
	Forecast Forecast
	Reason   string
	Remote   bool // it is cached in the remote alone
}

var errPlanned = errors.New("planned")

// planner is the executor that computes nothing.
type planner struct{ Local }

func (planner) Start(task *Task) { task.run.finish(task.job, Skipped, errPlanned) }

// survey visits every job, and computes and writes nothing. The caller ends the run that it returns.
func survey(ctx context.Context, e *spec.Experiment, options Options) (*run, error) {
	options.Executor = planner{}
	r, err := newRun(ctx, e, options)
	if err != nil {
		return nil, err
	}
	if err := r.schedule(ctx); err != nil {
		r.abort(nil)
		return nil, err
	}
	return r, nil
}

// Plan says what Run would compute, and why. It writes nothing. Reasons compare with the last run into the same folder.
func Plan(ctx context.Context, e *spec.Experiment, options Options) ([]Step, error) {
	r, err := survey(ctx, e, options)
	if err != nil {
		return nil, err
	}
	defer r.abort(nil)
	last, steps := sync.OnceValue(r.lastRun), make([]Step, len(r.jobs))
	for i, j := range r.jobs {
		switch steps[i] = (Step{Job: j.Job, Forecast: WillRun}); {
		case j.Status == Failed:
			return nil, fmt.Errorf("%s: %w", j.Job, j.Err)
		case j.Status == Cached:
			steps[i].Forecast, steps[i].Remote = IsCached, j.isFetched()
		case r.stages[j.Job.Stage].forced:
			steps[i].Reason = "forced"
		default:
			steps[i].Forecast, steps[i].Reason = r.explain(j, last())
		}
	}
	return steps, nil
}

type lastJob struct{ key, status string }

// lastRun reads the jobs of the last run, by stage and axes.
func (r *run) lastRun() map[[2]string]lastJob {
	jobs := map[[2]string]lastJob{}
	table, _, err := r.Folder(r.experiment).Read(JobsFile)
	if err != nil || len(table.Columns) < 4 {
		return jobs
	}
	for row := range table.Len() {
		cell := func(column int) string { return table.Columns[column].String(row) }
		jobs[[2]string{cell(0), cell(1)}] = lastJob{cell(2), cell(3)}
	}
	return jobs
}

func (r *run) explain(j *job, last map[[2]string]lastJob) (Forecast, string) {
	var after []string
	for _, need := range j.needs {
		if name := need.Job.Stage.Name; need.Status != Cached && !slices.Contains(after, name) {
			after = append(after, name)
		}
	}
	before, known := last[[2]string{j.Job.Stage.Name, j.Job.Axes()}]
	var changes []string
	if len(before.key) == len(registry.Sum(nil)) {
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
		at := slices.IndexFunc(j.Job.Stage.Kind.Params, func(p registry.Param) bool { return p.Name == name })
		var files []string
		for _, file := range j.Job.Files {
			if file.Param != nil && file.Param.Name == name && slices.ContainsFunc(file.Parts, func(p registry.Part) bool { return !strings.Contains(old[name], string(p.Digest)) }) {
				files = append(files, file.Written)
			}
		}
		switch {
		case old[name] == now[name]:
		case at >= 0 && old[name] == "": // The older code had no such parameter.
		case name == codeLine:
			changes = append(changes, "the program's code changed")
		case name == installedLine:
			changes = append(changes, fmt.Sprintf("%s -> %s", old[name], now[name]))
		case strings.HasPrefix(name, sourcesLine):
			changes = append(changes, "a source file in "+strings.TrimPrefix(name, sourcesLine)+" changed")
		case strings.HasPrefix(name, scratchLine):
			changes = append(changes, strings.TrimPrefix(name, scratchLine)+" changed during the last run")
		case at < 0:
			changes = append(changes, "the file "+strings.TrimPrefix(name, fileLine)+" changed")
		case files != nil:
			changes = append(changes, "the file "+strings.Join(files, ", ")+" changed")
		case !j.Job.Stage.Kind.Params[at].NamesStages():
			changes = append(changes, fmt.Sprintf("%s %s -> %s", name, readable(old[name]), readable(now[name])))
		case inputsKnown:
			changes = append(changes, "its input "+name+" changed")
		}
	}
	return changes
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
	if inner := strings.Trim(value, "[]"); inner != "" && !strings.ContainsAny(inner, ",{") {
		value = inner
	}
	if value == "null" || value == "" {
		return "unset"
	}
	return strings.NewReplacer(`{"Name":"`, "", `","Value":`, ": ", `"},`, ", ", `"}`, "", `"`, "", ",", ", ").Replace(value)
}
