package runner

import (
	"slices"
	"sync"

	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

// A job is a node of the graph. A sweep may have millions, so it is kept small.
type job struct {
	*Outcome                 // one of the run's outcomes
	needs, dependants []*job // needs starts with one job for each of Job.Links
	waiting           int32  // needs that have not finished
	// These count the unfinished jobs that take its value, by whether all their needs have finished.
	takersReady, takersWaiting int32
	// holders counts the job itself and those that take its value, until they and all that take theirs have finished.
	holders  int32
	product  *product
	forced   bool
	doubtful bool // the cache has an entry whose files changed while it was computed
}

// A product is the result that jobs with equal keys share.
type product struct {
	maker     *job
	followers []*job // that wait for the maker
	users     int
	parked    int // the bytes of parkingSpace that its value takes

	cache.Record
	rows  storedRows // if its output has moved to a rowStore
	shed  *shedding  // if its output has lost its further tables
	lock  sync.Mutex
	value any   // while it is in memory
	lost  error // why the value cannot be had, once that is known

	fetched    bool // from the remote
	recomputed bool // for the sake of the large value that it was fetched without
}

func (j *job) isFetched() bool { return j.Status == Cached && j.product.fetched }

// A stage gathers its jobs' tables.
type stage struct {
	*spec.Stage
	jobs   []*job
	forced bool
	// These identify its code, which is hashed only if it is needed.
	kindLines func() []string
	valueCode func() string
	// rows holds the small outputs of its jobs until they are assembled.
	rows rowStore
	// output is for when all its jobs have finished.
	output func() assembly
	// Calling output fills these in: the saved files, and each job's paths for them by their names.
	saved []savedFile
	paths map[*job]map[string]string

	lock       sync.Mutex
	workplaces map[string]*workplace // by path
}

func (r *run) newStage(declared *spec.Stage, forced bool) *stage {
	s := &stage{
		Stage: declared, forced: forced,
		paths: map[*job]map[string]string{}, workplaces: map[string]*workplace{},
	}
	s.kindLines = sync.OnceValue(func() []string { return kindLines(s.Kind) })
	s.valueCode = sync.OnceValue(func() string { return valueCode(s.Kind) })
	s.output = sync.OnceValue(func() assembly { return r.assemble(s) })
	return s
}

// buildGraph makes the nodes of the jobs that the options choose, and of all that those need.
func (r *run) buildGraph() {
	// Jobs come after their needs, so one pass backwards finds all that the chosen ones need.
	for _, j := range slices.Backward(nodesOf(r.experiment)) {
		if r.isChosen(j) || len(j.dependants) > 0 {
			j.connect()
			r.jobs = append(r.jobs, j)
		}
	}
	slices.Reverse(r.jobs)
	r.outcomes = make([]Outcome, len(r.jobs))
	r.stages = map[*spec.Stage]*stage{}
	for i, j := range r.jobs {
		r.outcomes[i] = *j.Outcome
		j.Outcome = &r.outcomes[i]
		s := r.stages[j.Job.Stage]
		if s == nil {
			s = r.newStage(j.Job.Stage, slices.Contains(r.Force, j.Job.Stage.Name))
			r.stages[s.Stage] = s
		}
		s.jobs = append(s.jobs, j)
	}
}

// nodesOf returns a node for each of an experiment's jobs, with its needs.
func nodesOf(e *spec.Experiment) (all []*job) {
	nodes := map[*spec.Job]*job{}
	for _, s := range e.Stages {
		for _, declared := range s.Jobs {
			j := &job{Outcome: &Outcome{Job: declared, Index: len(all)}}
			for _, need := range needsOf(declared) {
				j.needs = append(j.needs, nodes[need])
			}
			nodes[declared] = j
			all = append(all, j)
		}
	}
	return all
}

func (r *run) isChosen(j *job) bool {
	if len(r.Only) > 0 && !slices.Contains(r.Only, j.Job.Stage.Name) {
		return false
	}
	return r.Select == nil || r.Select(j.Index)
}

// isAssigned reports whether another process has handed this one the job as a task.
func (r *run) isAssigned(j *job) bool { return r.Select != nil && r.Select(j.Index) }

// connect makes a job known to those that it needs.
func (j *job) connect() {
	j.waiting = int32(len(j.needs))
	j.holders++
	for _, need := range j.needs {
		need.dependants = append(need.dependants, j)
	}
	for _, input := range j.inputs() {
		input.holders++
		input.takersWaiting++
	}
}

func needsOf(j *spec.Job) (needs []*spec.Job) {
	for _, link := range j.Links {
		needs = append(needs, link.Job)
	}
	for _, source := range j.Sources {
		for _, part := range source.Parts {
			needs = append(needs, part.Stage.Jobs...)
		}
	}
	return needs
}
