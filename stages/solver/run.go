// Package solver holds the stages that fit a model to data. Start at Run, which is what a bound gets from them.
package solver

import (
	"cmp"
	"errors"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A Run is the value of a network's solver: its weights and scores at the start and at each checkpoint.
// Whatever needs the path between them replays it from the schedule.
type Run struct {
	Model     registry.Input[model.Network]
	Data      registry.Input[*dataset.Dataset]
	Loss      nn.Loss
	Schedule  train.Schedule
	Scores    train.Scores
	States    [][]byte // which stand for the weights, in the run's precision
	Landmarks []train.Landmark
	Traces    map[float64]float64 // as in train.Evidence
	Outcome   Outcome
	// Startless and Untimed say that a run from elsewhere came without its weights at t = 0, or without its times.
	Startless, Untimed bool
	// Program is the executable that holds a plugin's optimizer. Whatever trains the run again depends on that code.
	Program registry.Digest

	// trail spares the jobs that follow in this process from training again. It is not cached.
	trail any
}

// Bulk implements registry.Bulky.
func (r *Run) Bulk() (_ any, arrays []any) {
	rest := *r
	rest.States = make([][]byte, len(r.States))
	for i := range r.States {
		arrays = append(arrays, &r.States[i])
	}
	return &rest, arrays
}

// Precision is the one that the run was computed in.
func (r *Run) Precision() string {
	if r.Schedule.Double {
		return "float64"
	}
	return "float32"
}

// An Outcome says how training went.
type Outcome string

// The outcomes. Only a candidate in a search has the last two, with scores of NaN and no weights.
const (
	Trained      Outcome = "trained"
	Unconverged  Outcome = "unconverged"
	Diverged     Outcome = "diverged"
	Disconnected Outcome = "disconnected"
)

// HasWeights reports whether training came to its end.
func (o Outcome) HasWeights() bool { return o == Trained || o == Unconverged }

// HasWeights reports whether the run has weights and scores.
func (r *Run) HasWeights() bool { return r.Outcome.HasWeights() }

// Attempt does some work on a run that has weights. It turns a candidate's divergence into an outcome.
// Any other error stays one.
func (t *Training) Attempt(work func() error) (Outcome, error) {
	if !t.HasWeights() {
		return t.Outcome, nil
	}
	err := work()
	if _, diverged := errors.AsType[train.Divergence](err); diverged && t.Candidate {
		return Diverged, nil
	}
	return t.Outcome, err
}

// Training is a run with its data and model loaded.
type Training struct {
	*Run
	*dataset.Data
	model.Blueprint

	name    string // of its stage, for messages
	decoder func() func(state []byte) []float64
}

// Open loads a run.
func Open(job *registry.Job, input registry.Input[*Run]) (*Training, error) {
	shared, err := input.Load(job)
	if err != nil {
		return nil, err
	}
	run := *shared
	if run.Schedule.Optimizer, err = run.optimizer(); err != nil {
		return nil, err
	}
	data, err := dataset.Open(job, run.Data)
	if err != nil {
		return nil, err
	}
	t, err := run.build(job, data)
	if err != nil {
		return nil, err
	}
	t.name = cmp.Or(input.Stage, "the run")
	return t, nil
}

// build gives the run's model the sizes of its data.
func (r *Run) build(job *registry.Job, data *dataset.Data) (*Training, error) {
	if err := checkLoss(r.Loss, len(data.Classes)); err != nil {
		return nil, err
	}
	network, err := r.Model.Load(job)
	if err != nil {
		return nil, err
	}
	t := &Training{Run: r, Data: data}
	t.decoder = sync.OnceValue(func() func([]byte) []float64 { return t.newDecoder(job) })
	if t.Blueprint, err = network.Build(job, model.TaskOf(data.Train, r.Loss)); err != nil {
		return nil, err
	}
	r.Schedule.Kinked = t.Kinked
	return t, job.Reserve(linalg.Bytes[float64](t.Parameters()*(4+len(r.Schedule.Checkpoints))),
		"the model's size or checkpoints")
}

// Epoch is the number of passes over the data by time at, or nil for other than a descent.
func (t *Training) Epoch(at float64) *float64 {
	if t.Schedule.Optimizer == nil {
		return nil
	}
	return new(at / t.Schedule.Stride / float64(t.Schedule.StepsPerEpoch(t.Train.Len())))
}

// TestLoss is the mean loss on the test rows at the start or a checkpoint, or nil if there are none.
func (r *Run) TestLoss(at int) *float64 {
	if len(r.Scores.Test) == 0 {
		return nil
	}
	return &r.Scores.Test[at].Loss
}
