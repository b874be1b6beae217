package solver

import (
	"errors"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/ntk"
	"github.com/boundlab/boundlab/stages/internal/numeric/shortcut"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// train trains with the least care that the run's own evidence shows to be enough.
func (t *Training) train(job *registry.Job) error {
	trained, err := Replay(job, t, new(attempts), fit[float32], fit[float64])
	if err == nil {
		*t.Run = *trained
	}
	return err
}

// attempts is what one attempt at a run leaves for the next.
type attempts struct {
	// coarser is the evidence of the last attempt, if the next one keeps a digit more.
	coarser *train.Evidence
}

// fit is one attempt. It answers with a train.Doubt unless the evidence supports its result.
func fit[T linalg.Float](job *registry.Job, t *Training, run train.Run[T], earlier *attempts) (*Run, error) {
	if err := reserve(job, t, &run); err != nil {
		return nil, err
	}
	run.Shelf = NewShelf(job, t.Model, t.Run.Data, t.Loss, t.Schedule, t.Program)
	trained := *t.Run
	var evidence train.Evidence
	var err error
	work := []func(){func() { trained.Scores, evidence, err = run.Train(job.For, t.Test, job.Progress) }}
	if earlier.coarser == nil && !run.Descends() {
		twin := run
		work = append(work, func() { earlier.coarser = new(twin.Twin(job.For)) })
	}
	job.For(len(work), func(i int) { work[i]() })
	coarser := earlier.coarser
	earlier.coarser = nil

	divergence, diverged := errors.AsType[train.Divergence](err)
	switch {
	case diverged && !run.Double && (divergence.At == 0 || !run.Descends()): // float64 has more range.
		return nil, train.Doubt{Better: run.InDouble()}
	case err != nil:
		return nil, err
	case !run.Double && evidence.Swamped():
		return nil, train.Doubt{Better: run.InDouble()}
	case !run.Descends() && !evidence.Confirms(*coarser, run.Schedule):
		earlier.coarser = &evidence
		return nil, train.Doubt{Better: run.Finer()}
	}
	if !run.Double {
		shortcut.Take(shortcut.SinglePrecision)
	}
	for _, state := range run.States {
		trained.States = append(trained.States, linalg.AsBytes(state))
	}
	trained.Landmarks = run.Landmarks
	trained.Traces = evidence.Traces
	trained.trail = run.Trail
	trained.Schedule.Checkpoints = run.Checkpoints
	trained.Schedule.UntilLoss = nil // Whatever follows takes as many steps.
	if goal := run.UntilLoss; goal != nil && trained.Scores.Train[len(run.Checkpoints)].Loss > *goal {
		trained.Outcome = Unconverged
	}
	return &trained, nil
}

// checkpointCopies counts a checkpoint's state, up to two slots of the optimizer, and the state once it is encoded.
const checkpointCopies = 4

// reserve takes the memory for training. A trail only saves time, so a run that has no room for one goes without.
func reserve[T linalg.Float](job *registry.Job, t *Training, run *train.Run[T]) error {
	scoring := run.Network.Footprint(t.Train.Len() + t.Test.Len()).View
	checkpoints := checkpointCopies * int64(len(run.Checkpoints)) * run.Footprint().State
	if err := job.Reserve(run.PathBytes()+checkpoints+scoring, pathSize); err != nil {
		return err
	}
	run.TrailRoom = job.Spare
	if job.Reserve(run.TrailBytes(), pathSize) != nil {
		run.TrailRoom = 0
	}
	return nil
}

// Advise completes an error that the scale of the data can cause, with the column at fault if there is one.
func (t *Training) Advise(err error) error {
	_, stiff := errors.AsType[train.Stiffness](err)
	_, diverged := errors.AsType[train.Divergence](err)
	singular := errors.Is(err, ntk.ErrSingular)
	if !stiff && !diverged && !singular && !errors.Is(err, train.ErrUnsettled) {
		return err
	}
	const standardize = "standardize the features, with normalize: standard in the table"
	cell := train.LargestCell(t.Train)
	switch {
	case cell.Tidy() && diverged:
		return err
	case singular && (cell.Tidy() || cell.Column < 0):
		return fmt.Errorf("%w; if they are tiny or share an offset, %s", err, standardize)
	case cell.Tidy():
		return fmt.Errorf("%w; shorten time, raise tolerance or use gradient_descent", err)
	case cell.Column < 0:
		return fmt.Errorf("%w; the target reaches %.3g, so standardize it", err, cell.Value)
	}
	name := fmt.Sprint("feature ", cell.Column+1)
	if t.Features != nil {
		name = fmt.Sprintf("the column %q", t.Features[cell.Column])
	}
	if t.Opaque {
		return fmt.Errorf("%w; %s reaches %.3g, so unless it holds token ids, %s", err, name, cell.Value, standardize)
	}
	return fmt.Errorf("%w; %s reaches %.3g, so %s", err, name, cell.Value, standardize)
}
