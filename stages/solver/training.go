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
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// trainingParams are what the solvers that train a network have in common.
type trainingParams struct {
	networkParams
	Checkpoints registry.Either[int, float64] `param:"checkpoints" above:"0" doc:"How many, evenly spaced, or their times. With batches or steps they fall on their ends."`
}

var trainingDefaults = trainingParams{networkDefaults, registry.Either[int, float64]{One: new(10)}}

type batchParams struct {
	Batches string `param:"batches" enum:"shuffled,in_order" doc:"shuffled takes a new order each epoch. in_order takes consecutive rows, wrapping round."`
	Seed    int    `param:"seed" doc:"Chooses the batches, and any augmentation or dropout."`
}

var batchDefaults = batchParams{Batches: "shuffled"}

// Limits on a schedule.
const (
	maxCheckpoints = 10_000
	maxStrides     = 100_000_000
)

// checkTraining takes a schedule whose time is zero if the data decides it.
func (p *trainingParams) checkTraining(schedule train.Schedule) error {
	facts := p.factsWith(schedule)
	faults := []error{p.checkNetwork(), suits(schedule, facts.Model, facts.Data.NotImages)}
	if schedule.Time > 0 {
		faults = append(faults, p.complete(&schedule, dataset.FactsOf(p.Data).Rows))
	}
	return errors.Join(faults...)
}

// suits refuses a schedule that the network, if it is known, or the data cannot follow.
func suits(schedule train.Schedule, network model.Lacker, flat bool) error {
	if schedule.Augment && flat {
		return registry.Faultf("augment", "only images can be flipped and shifted")
	}
	if network != nil && !schedule.Descends() && network.Lacks(model.OneMode) != "" {
		return registry.Faultf("model", "it %s, so it has no flow to integrate: use gradient_descent",
			network.Lacks(model.OneMode))
	}
	return nil
}

// complete sets the checkpoints of a schedule on so many rows, or zero if that is not known yet.
func (p *trainingParams) complete(s *train.Schedule, rows int) error {
	count := *cmp.Or(p.Checkpoints.One, new(len(p.Checkpoints.List)))
	switch {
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
		}
		if math.Abs(end-t) > 1e-6*s.Stride+1e-9*t {
			return registry.Faultf("checkpoints", "%v is not the end of a step or interval, which are %v apart", t, s.Stride)
		}
		s.Checkpoints = append(s.Checkpoints, end)
	}
	s.Checkpoints = slices.Compact(s.Checkpoints)
	return nil
}

// train computes a run. Plan sets its schedule for so many rows, but for the checkpoints.
func (p *trainingParams) train(job *registry.Job, plan func(run *Run, rows int) error) (*Training, error) {
	t, err := p.start(job, func(run *Run, rows int) error {
		if err := plan(run, rows); err != nil {
			return err
		}
		return p.complete(&run.Schedule, rows)
	})
	if err != nil {
		return nil, err
	}
	if err := suits(t.Schedule, t.Blueprint, t.Train.Inputs.Shape().Size() == 0); err != nil {
		return nil, err
	}
	if t.Disconnected {
		t.Outcome = Disconnected
	}
	t.Outcome, err = t.Attempt(func() error { return t.train(job) })
	if !t.HasWeights() {
		unknown := slices.Repeat([]train.Score{unknownScore}, 1+len(t.Schedule.Checkpoints))
		t.Scores = train.Scores{Train: unknown, Test: unknown}
	}
	return t, err
}

var unknownScore = train.Score{Loss: math.NaN(), Error: math.NaN()}
