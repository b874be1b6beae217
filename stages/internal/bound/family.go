package bound

import (
	"fmt"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/lpk"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/solver"
)

// This file trains the family of loss_path_kernel.

type familyRequest struct {
	lpk.Request
	params *lpkParams
}

func estimateFamily[T linalg.Float](
	job *registry.Job, _ *solver.Training, run train.Run[T], request familyRequest,
) ([][]lpk.Estimate, error) {
	family := lpk.Family[T]{Run: run, Request: request.Request}
	p := request.params
	// delta and loss_range have no part in the name, so a change to them trains nothing again.
	family.Shelf = solver.NewShelf(job, p.Run, p.Sets, p.Seed, family.Counts, family.Terms)
	if err := job.Reserve(family.Bytes(job.Threads), "n, checkpoints or --jobs, or set terms: [u2]"); err != nil {
		return nil, err
	}
	return family.Estimate(job.For, job.Progress)
}

// resampler returns the function that gives the rows of resample k.
func (p *lpkParams) resampler(job *registry.Job, t *solver.Training) (func(int) data.Examples, error) {
	if len(p.Sets) == 0 {
		return func(k int) data.Examples {
			return t.Resample(data.Random("loss_path_kernel", p.Seed, k), t.Train.Len())
		}, nil
	}
	sets := make([]data.Examples, len(p.Sets))
	for k, input := range p.Sets {
		set, err := dataset.Open(job, input)
		if err != nil {
			return nil, err
		}
		sets[k], err = t.Conform(set)
		if err != nil {
			return nil, fmt.Errorf("the set %s: %w", input.Stage, err)
		}
	}
	return func(k int) data.Examples { return sets[k] }, nil
}

// seenMargin is by how many standard errors the training loss at t = 0 must be below the test
// loss, to show that the weights saw the rows.
const seenMargin = 5

// requireUnseenRows refuses given weights that were fitted to the training rows.
// The theorem needs a start that is independent of them.
func requireUnseenRows(t *solver.Training) error {
	drawnAtRandom := !t.Given && !t.Opaque
	if drawnAtRandom || t.Test.Len() == 0 || !t.HasWeights() {
		return nil
	}
	own, other := t.Scores.Train[0], t.Scores.Test[0]
	n, m := float64(t.Train.Len()), float64(t.Test.Len())
	pooledVariance := (n*own.Variance + m*other.Variance) / (n + m - 2)
	standardError := math.Sqrt(pooledVariance * (1/n + 1/m))
	if !(other.Loss-own.Loss > seenMargin*standardError) {
		return nil
	}
	return registry.Faultf("run", "its model's weights have seen the training rows: "+
		"before any training their loss there is %.3g, "+
		"and %.3g on the test rows; the theorem needs a start that was chosen without them", own.Loss, other.Loss)
}
