package solver

import (
	"errors"
	"fmt"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// TrainedElsewhere makes a run of checkpoints from another program.
var TrainedElsewhere = registry.DefineValue(registry.About{
	Section: registry.Solvers, Name: "trained", FileColumns: fileColumns,
	Doc: "A run that was trained elsewhere, from its checkpoints. The model's weights are t = 0. " +
		"Without them there is no t = 0, and whatever needs the start is NULL.",
	Assumes: "The data's training rows must be those that it was trained on, and its test rows must have chosen " +
		"nothing: no setting, seed or time to stop. Between checkpoints, its path is taken to be gradient flow on " +
		"all the training rows, and integrals are the trapezoid rule.",
	Example: "model: net, data: points, loss: logistic, weights: [later.safetensors], times: [5]",
	Gives:   registry.Gives{Path: "with `times`", GradientPath: "", AllRows: ""},
}, trainedParams{networkParams: networkDefaults}, adopt)

type trainedParams struct {
	networkParams
	Weights []registry.File `param:"weights,required" doc:"The checkpoints in order, each a whole state_dict as a safetensors file."`
	Times   []float64       `param:"times" above:"0" doc:"The training time of each file of weights, which is the sum of its steps' rates. Default: 1, 2, …, which only name them."`
}

func (p *trainedParams) facts() Facts {
	facts := p.factsWith(train.Schedule{Elsewhere: true})
	facts.Untimed = p.Times == nil
	return facts
}

func (p *trainedParams) Check() error {
	if len(p.Weights) > maxCheckpoints {
		return registry.Faultf("weights", "there may be %d at most, not %d", maxCheckpoints, len(p.Weights))
	}
	if p.Times != nil && len(p.Times) != len(p.Weights) {
		return registry.Faultf("times", "there are %d, for %d files of weights", len(p.Times), len(p.Weights))
	}
	for i := 1; i < len(p.Times); i++ {
		if results.Round(p.Times[i]) <= results.Round(p.Times[i-1]) {
			return registry.Faultf("times", "they must increase, and %v follows %v", p.Times[i], p.Times[i-1])
		}
	}
	return p.checkNetwork()
}

func adopt(job *registry.Job, p *trainedParams) (*Run, []scoreRow, error) {
	t, err := p.start(job, func(run *Run, _ int) error {
		times := p.Times
		if times == nil {
			for i := range p.Weights {
				times = append(times, float64(i+1))
			}
		}
		run.Schedule = train.Schedule{Elsewhere: true, Checkpoints: times, Time: times[len(times)-1]}
		run.Untimed = p.Times == nil
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if t.Disconnected {
		return nil, nil, registry.Faultf("model", "its output does not depend on its input")
	}
	t.Startless = !t.Given
	if t.Scores, err = Replay(job, t, p, read[float32], read[float64]); err != nil {
		return nil, nil, err
	}
	if t.Startless {
		t.Scores.Train[0] = unknownScore
	}
	rows, err := p.rows(job, t)
	return t.Run, rows, p.emit(job, results.Rows("", rows), err)
}

// read stores the checkpoints as the run's states, and scores them.
// Without given weights, the random start holds the first place.
func read[T linalg.Float](job *registry.Job, t *Training, run train.Run[T], p *trainedParams) (train.Scores, error) {
	run.States = [][]T{run.Network.Start()}
	for _, file := range p.Weights {
		given, err := model.ReadStateDict(file)
		if err != nil {
			return train.Scores{}, err
		}
		weights, err := model.Arrange(given, t.Tensors)
		if err != nil {
			return train.Scores{}, fmt.Errorf("%s does not fit the model: %w", file.Path, err)
		}
		run.States = append(run.States, run.Network.State(weights))
	}
	for _, state := range run.States {
		t.States = append(t.States, linalg.AsBytes(state))
	}
	scores := run.Score(job.For, t.Test, job.Progress)
	for _, score := range append(scores.Test, scores.Train...) {
		if !train.Finite(score.Loss) {
			return scores, errors.New("the loss overflows at one of the checkpoints: " +
				"check that the data is scaled as it was in training")
		}
	}
	return scores, nil
}
