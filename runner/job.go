package runner

import (
	"slices"
	"sync"

	"github.com/boundlab/boundlab/runner/internal/cache"
	"github.com/boundlab/boundlab/spec"
)

// A job is what a run knows of one node of the graph. It is made when its turn comes, and most are later retired.
type job struct {
	Outcome
	inputs []*job // one for each of Job.Links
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

// begin makes the job at an index, whose inputs have finished. The caller holds the lock, and then calls describe.
func (r *run) begin(index int) *job {
	takers := r.graph.takers[index]
	j := &job{Outcome: Outcome{Index: index}, takersWaiting: takers, holders: 1 + takers}
	for input := range r.graph.inputs(index) {
		j.inputs = append(j.inputs, r.jobs[input])
	}
	r.jobs[index] = j
	return j
}

// describe gives a job its parameters.
func (r *run) describe(j *job) {
	place := r.graph.place(j.Index)
	j.Job = place.Stage.Job(place.Index)
}

// A stage gathers its jobs' tables.
type stage struct {
	*spec.Stage
	first, count int // the index of its first job, and how many of its jobs are chosen
	forced       bool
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

func (r *run) newStage(declared *spec.Stage, count int) *stage {
	s := &stage{
		Stage: declared, first: r.graph.firsts[declared], count: count, forced: slices.Contains(r.Force, declared.Name),
		paths: map[*job]map[string]string{}, workplaces: map[string]*workplace{},
	}
	s.kindLines = sync.OnceValue(func() []string { return kindLines(s.Kind) })
	s.valueCode = sync.OnceValue(func() string { return valueCode(s.Kind) })
	s.output = sync.OnceValue(func() assembly { return r.assemble(s) })
	return s
}

// chooseJobs makes the graph of the jobs that the options want, and the stages that have any.
func (r *run) chooseJobs() {
	r.graph = newGraph(r.experiment, r.isWanted)
	r.jobs = make([]*job, len(r.graph.chosen))
	r.retired = make([]retiredJob, len(r.jobs))
	r.stages = map[*spec.Stage]*stage{}
	for _, declared := range r.experiment.Stages {
		count := 0
		for range r.graph.chosenIn(r.graph.firsts[declared], declared.Jobs) {
			count++
		}
		if count > 0 {
			r.stages[declared] = r.newStage(declared, count)
		}
	}
}

func (r *run) isWanted(s *spec.Stage, index int) bool {
	if len(r.Only) > 0 && !slices.Contains(r.Only, s.Name) {
		return false
	}
	return r.Select == nil || r.Select(index)
}

// isAssigned reports whether another process has handed this one the job as a task.
func (r *run) isAssigned(j *job) bool { return r.Select != nil && r.Select(j.Index) }
