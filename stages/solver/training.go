package solver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// trainingParams are what the solvers of networks have in common.
type trainingParams struct {
	Model       registry.Input[model.Network]    `param:"model,required" doc:"The network."`
	Data        registry.Input[*dataset.Dataset] `param:"data,required" doc:"The dataset."`
	Loss        nn.Loss                          `param:"loss,required" enum:"logistic,sigmoid,cross_entropy,squared" doc:"logistic and sigmoid take two classes as −1 and +1. squared is ½‖f − y‖², on numbers, on ±1 or on one-hot rows."`
	Checkpoints registry.Either[int, float64]    `param:"checkpoints" above:"0" doc:"How many, evenly spaced, or their times. With batches or steps they fall on their ends."`
	Precision   string                           `param:"precision" enum:"float32,float64" doc:"Of the weights and gradients. A run goes over to float64 by itself where float32 is too coarse for it. Sums are always in float64."`
}

var trainingDefaults = trainingParams{Checkpoints: registry.Either[int, float64]{One: new(10)}, Precision: "float32"}

type batchParams struct {
	Batches string `param:"batches" enum:"shuffled,in_order" doc:"shuffled takes a new order each epoch. in_order takes consecutive rows, wrapping round."`
	Seed    int    `param:"seed" doc:"Chooses the batches, and any augmentation."`
}

var batchDefaults = batchParams{Batches: "shuffled"}

// Limits on a schedule.
const (
	maxCheckpoints = 10_000
	maxStrides     = 100_000_000
)

func (p *trainingParams) factsWith(schedule train.Schedule) Facts {
	mlp, _ := p.Model.Params.(*model.MLPParams)
	return Facts{MLP: mlp, Data: dataset.FactsOf(p.Data), Loss: p.Loss, Schedule: schedule}
}

// check takes a schedule whose time is zero if the data decides it.
func (p *trainingParams) check(schedule train.Schedule) error {
	facts := dataset.FactsOf(p.Data)
	faults := []error{dataset.RequireTargets("data", p.Data)}
	if facts.Numbers || facts.Classes > 0 {
		faults = append(faults, checkLoss(p.Loss, facts.Classes))
	}
	if schedule.Augment && facts.NotImages {
		faults = append(faults, errNotImages)
	}
	if _, convolutional := p.Model.Params.(model.BatchCoupled); convolutional && facts.NotImages {
		faults = append(faults, registry.Faultf("data", "%s needs images", p.Model.Stage))
	}
	if schedule.Time > 0 {
		faults = append(faults, p.complete(&schedule, facts.Rows))
	}
	return errors.Join(faults...)
}

var errNotImages = registry.Faultf("augment", "only images can be flipped and shifted")

// complete sets the checkpoints of a schedule on so many rows, or zero if that is not known yet.
func (p *trainingParams) complete(s *train.Schedule, rows int) error {
	switch count := *cmp.Or(p.Checkpoints.One, new(len(p.Checkpoints.List))); {
	case rows > 0 && s.BatchSize > rows:
		return registry.Faultf("batch_size", "it is %d, and the data has %d rows", s.BatchSize, rows)
	case s.Stride > 0 && !(s.Time/s.Stride <= maxStrides):
		return fmt.Errorf("%.3g steps or intervals are over the limit of %d", s.Time/s.Stride, maxStrides)
	case count < 1 || count > maxCheckpoints:
		return registry.Faultf("checkpoints", "there must be 1 to %d, not %d", maxCheckpoints, count)
	case p.Checkpoints.One != nil:
		s.Checkpoints = s.Evenly(count)
		return nil
	}
	for _, t := range slices.Sorted(slices.Values(p.Checkpoints.List)) {
		end := min(t, s.Time)
		if s.Stride > 0 {
			end = s.StrideEnd(s.Strides(t))
		}
		if t > s.Time*(1+1e-9) {
			return registry.Faultf("checkpoints", "%v is after the end of training, at %v", t, results.Round(s.Time))
		} else if math.Abs(end-t) > 1e-6*s.Stride+1e-9*t {
			return registry.Faultf("checkpoints", "%v is not the end of a step or interval, which are %v apart", t, s.Stride)
		}
		s.Checkpoints = append(s.Checkpoints, end)
	}
	s.Checkpoints = slices.Compact(s.Checkpoints)
	return nil
}

type scoreColumns struct {
	TrainLoss  float64  `column:"train_loss" doc:"The mean loss on the training rows."`
	TestLoss   *float64 `column:"test_loss" doc:"The mean loss on the test rows, if there are any."`
	TrainError *float64 `column:"train_error" noise:"0.005" doc:"The share of training rows in the wrong class."`
	TestError  *float64 `column:"test_error" noise:"0.005" doc:"The share of test rows in the wrong class."`
}

// Time is the key of every table with a row for each checkpoint.
type Time struct {
	T float64 `column:"t,key" doc:"Training time. For descent it is rate × step."`
}

type flowRow struct {
	Time
	scoreColumns
}

// run trains on the schedule that plan gives for the data's number of rows.
func (p *trainingParams) run(job *registry.Job, plan func(rows int) train.Schedule) (*Training, []flowRow, error) {
	data, err := dataset.Open(job, p.Data)
	if err != nil {
		return nil, nil, err
	}
	run := &Run{Model: p.Model, Data: p.Data, Loss: p.Loss, Schedule: plan(data.Train.Len())}
	run.Schedule.Double = p.Precision == "float64"
	if run.Schedule.Augment && data.Train.Inputs.Shape().Size() == 0 {
		return nil, nil, errNotImages
	}
	if err := p.complete(&run.Schedule, data.Train.Len()); err != nil {
		return nil, nil, err
	}
	t, err := run.open(job)
	if err != nil {
		return nil, nil, err
	}
	if t.Outcome = Trained; t.Disconnected {
		t.Outcome = Disconnected
	}
	t.Outcome, err = t.Attempt(func() error { return t.train(job) })
	if t.Outcome != Trained {
		unknown := slices.Repeat([]train.Score{{Loss: math.NaN(), Error: math.NaN()}}, 1+len(t.Schedule.Checkpoints))
		t.Scores, t.States, t.trail = train.Scores{Train: unknown, Test: unknown}, nil, nil
	}
	return t, t.rows(), err
}

func (t *Training) rows() (rows []flowRow) {
	times := append([]float64{0}, t.Schedule.Checkpoints...)
	for at, score := range t.Scores.Train {
		row := flowRow{Time{times[at]}, scoreColumns{TrainLoss: score.Loss, TestLoss: t.TestLoss(at)}}
		if len(t.Classes) > 0 {
			if row.TrainError = &score.Error; row.TestLoss != nil {
				row.TestError = &t.Scores.Test[at].Error
			}
		}
		rows = append(rows, row)
	}
	return rows
}
