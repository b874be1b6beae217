package solver

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// A follower works along a run's path in one precision, with some arguments of its own.
type follower[T linalg.Float, A, R any] func(job *registry.Job, t *Training, run train.Run[T], arguments A) (R, error)

const pathSize = "n, batch_size or the model's size"

// Replay reserves the memory for following a run's path, and calls the instance of a generic function that has the
// run's precision. If that answers with a train.Doubt, it is called again on the same training with more care.
func Replay[A, R any](
	job *registry.Job, t *Training, arguments A, single follower[float32, A, R], double follower[float64, A, R],
) (R, error) {
	for {
		result, err := follow(job, t, arguments, single, double)
		doubt, doubted := errors.AsType[train.Doubt](err)
		if !doubted {
			return result, t.Advise(err)
		}
		better := doubt.Better
		job.Log.Debug("a guard failed, so the job starts again", "float64", better.Double,
			"plain", better.Plain, "digits", better.Digits)
		t = t.afresh(better)
		if t.Schedule.Exhausted() {
			return result, t.Advise(train.ErrUnsettled)
		}
	}
}

func follow[A, R any](
	job *registry.Job, t *Training, arguments A, single follower[float32, A, R], double follower[float64, A, R],
) (_ R, err error) {
	defer func() {
		cause := recover()
		if failure, ok := cause.(nn.Failure); ok {
			err = failure.Err
		} else if cause != nil {
			panic(cause)
		}
	}()
	if t.Schedule.Double {
		return double.call(job, t, t.Float64(), arguments)
	}
	return single.call(job, t, t.Float32(), arguments)
}

// afresh returns the training with another accuracy, and without the states that belong to the old one.
func (t *Training) afresh(accuracy train.Accuracy) *Training {
	run := *t.Run
	run.Schedule.Accuracy = accuracy
	run.States, run.Landmarks = nil, nil
	run.Traces, run.trail = nil, nil
	other := *t
	other.Run = &run
	return &other
}

func (f follower[T, A, R]) call(job *registry.Job, t *Training, network nn.Network[T], arguments A) (none R, _ error) {
	run := train.Run[T]{Schedule: t.Schedule, Network: network, Examples: t.Train}
	run.Landmarks, run.Traces = t.Landmarks, t.Traces
	for _, state := range t.States {
		run.States = append(run.States, linalg.AsNumbers[T](state))
	}
	run.Trail, _ = t.trail.(train.Trail[T])
	if err := job.Reserve(run.PathBytes(), pathSize); err != nil {
		return none, err
	}
	return f(job, t, run, arguments)
}

// Weights lists the weights at the start (0) or at a checkpoint (from 1), in the order of Blueprint.Tensors.
// They are NaN at a start that is not known.
func (t *Training) Weights(at int) []float64 {
	weights := t.decoder()(t.States[at])
	if at == 0 && t.Startless {
		floats.AddConst(math.NaN(), weights)
	}
	return weights
}

// newDecoder costs as much as starting the path, since a state may hold a layer by its products with the training rows.
func (t *Training) newDecoder(job *registry.Job) func(state []byte) []float64 {
	if t.Schedule.Double {
		return decoderOf(job, t, t.Float64())
	}
	return decoderOf(job, t, t.Float32())
}

func decoderOf[T linalg.Float](job *registry.Job, t *Training, network nn.Network[T]) func(state []byte) []float64 {
	path := train.NewPath(job.For, train.Run[T]{Schedule: t.Schedule, Network: network, Examples: t.Train})
	return func(state []byte) []float64 { return path.Weights(linalg.AsNumbers[T](state)) }
}
