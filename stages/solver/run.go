// Package solver holds the stages that fit a model to data.
package solver

import (
	"errors"
	"fmt"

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
	Model     registry.Input[model.Network]
	Data      registry.Input[*dataset.Dataset]
	Loss      nn.Loss
	Precision string
	Schedule  train.Schedule
	Scores    train.Scores
	Encoded   [][]byte // the weights, in the run's precision
	// Outcome is always Trained, except for a candidate in a search. Otherwise the scores are NaN, and there are no weights.
	Outcome Outcome

	// trail spares the jobs that follow in this process from training again. It is not cached.
	trail any
}

// An Outcome says how training went.
type Outcome string

// The outcomes.
const (
	Trained      Outcome = "trained"
	Diverged     Outcome = "diverged"
	Disconnected Outcome = "disconnected"
)

// Judge turns a candidate's divergence, in the run or in what follows it, into an outcome. Any other error stays one.
func (t *Training) Judge(work func() error) (Outcome, error) {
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

// Double reports whether the run is in float64, which says how to call Replay.
func (r *Run) Double() bool { return r.Precision == "float64" }

// Weights lists the weights at the start (0) or at a checkpoint (from 1), in the order of Blueprint.Tensors.
func (r *Run) Weights(at int) []float64 {
	if r.Double() {
		return linalg.Decode[float64](r.Encoded[at])
	}
	return linalg.Convert[float64](linalg.Decode[float32](r.Encoded[at]))
}

// Replay returns the training in the form that follows its path. T must be the run's precision.
func Replay[T linalg.Float](t *Training) train.Run[T] {
	run := train.Run[T]{Schedule: t.Schedule, Examples: t.Train}
	if t.Double() {
		run.Network = any(t.Float64()).(nn.Network[T])
	} else {
		run.Network = any(t.Float32()).(nn.Network[T])
	}
	for _, encoded := range t.Encoded {
		run.Weights = append(run.Weights, linalg.Decode[T](encoded))
	}
	run.Trail, _ = t.trail.([][]T)
	return run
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

// Facts is what a spec alone tells of a run, for bounds to check their assumptions against.
type Facts struct {
	Name     string
	MLP      *model.MLPParams // nil for any other model
	Data     dataset.Facts
	Loss     nn.Loss
	Schedule train.Schedule // without its times
}

// FactsOf returns what is known of a run before it is computed.
func FactsOf(input registry.Input[*Run]) Facts {
	facts := Facts{}
	if known, ok := input.Params.(interface{ facts() Facts }); ok {
		facts = known.facts()
	}
	facts.Name = input.Stage
	return facts
}

// Refuse says that the run breaks an assumption.
func (f Facts) Refuse(format string, args ...any) error {
	return registry.Faultf("run", "%s %s", f.Name, fmt.Sprintf(format, args...))
}

// RequireMLP refuses other models.
func (f Facts) RequireMLP() error {
	if f.MLP == nil {
		return f.Refuse("does not train an mlp: on other models only gene and loss_path_kernel's u2 work")
	}
	return nil
}

// RequireGradientPath refuses runs that the loss path kernel does not describe.
func (f Facts) RequireGradientPath() error {
	if !f.Schedule.FollowsGradient() {
		return f.Refuse("has momentum, weight decay or augmentation, so its path does not follow the gradient")
	}
	return nil
}
