// Package solver holds the stages that fit a model to data.
package solver

import (
	"errors"
	"sync"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A Run is the value of a solver that trains a network: its recipe, and what it gave at
// the start and at each checkpoint. Whatever needs the path between them replays it.
type Run struct {
	Model    registry.Input[model.Network]
	Data     registry.Input[*dataset.Dataset]
	Loss     nn.Loss
	Schedule train.Schedule
	Scores   train.Scores
	States   [][]byte            // which stand for the weights, in the run's precision
	Traces   map[float64]float64 // as in train.Evidence
	// Outcome is always Trained, except for a candidate in a search. Otherwise the scores are NaN, and there are no weights.
	Outcome Outcome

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

// The outcomes.
const (
	Trained      Outcome = "trained"
	Diverged     Outcome = "diverged"
	Disconnected Outcome = "disconnected"
)

// Attempt does some work on the run. It turns a candidate's divergence, in the run or in what follows it, into an outcome. Any other error stays one.
func (t *Training) Attempt(work func() error) (Outcome, error) {
	if t.Outcome != Trained {
		return t.Outcome, nil
	}
	err := work()
	if _, diverged := errors.AsType[train.Divergence](err); diverged && t.Candidate {
		return Diverged, nil
	}
	return Trained, err
}

// Training is a run with its data and model loaded.
type Training struct {
	*Run
	*dataset.Data
	model.Blueprint

	decoder func() func(state []byte) []float64
}

// Open loads a run.
func Open(job *registry.Job, input registry.Input[*Run]) (*Training, error) {
	run, err := input.Load(job)
	if err != nil {
		return nil, err
	}
	return run.open(job)
}

func (r *Run) open(job *registry.Job) (t *Training, err error) {
	t = &Training{Run: r}
	t.decoder = sync.OnceValue(func() func([]byte) []float64 { return t.newDecoder(job) })
	if t.Data, err = dataset.Open(job, r.Data); err != nil {
		return nil, err
	}
	if err := checkLoss(r.Loss, len(t.Classes)); err != nil {
		return nil, err
	}
	network, err := r.Model.Load(job)
	if err != nil {
		return nil, err
	}
	if t.Blueprint, err = network.Build(t.Train, r.Loss); err != nil {
		return nil, err
	}
	return t, job.Reserve(linalg.Bytes[float64](t.Parameters()*(4+len(r.Schedule.Checkpoints))), "the model's size or checkpoints")
}

func checkLoss(loss nn.Loss, classes int) error {
	switch {
	case loss.Suits(classes):
		return nil
	case classes == 0:
		return registry.Faultf("loss", "%s needs classes, and the data's targets are numbers: use squared", loss)
	case classes == 1:
		return registry.Faultf("data", "it has only one class")
	}
	return registry.Faultf("loss", "%s needs two classes, and the data has %d: use cross_entropy", loss, classes)
}

// Epoch is the number of passes over the data by time at, or nil for a flow.
func (t *Training) Epoch(at float64) *float64 {
	if !t.Schedule.Descends() {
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
