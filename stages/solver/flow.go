package solver

import (
	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// GradientFlow integrates w′ = −∇L(w).
var GradientFlow = registry.DefineValue(registry.About{
	Section: registry.Solvers, Name: "gradient_flow", FileColumns: fileColumns,
	Doc: "Training by w′ = −∇L(w) on all the training rows. " +
		"An adaptive Runge–Kutta method integrates it, in 100,000 steps at most.",
	Example: "model: net, data: points, loss: logistic, time: 2, checkpoints: 2",
	Asks:    []registry.Ability{model.OneMode},
	Gives:   registry.Gives{Retraining: "", Path: "", GradientPath: "", AllRows: ""},
}, flowDefaults, func(job *registry.Job, p *flowParams) (*Run, []scoreRow, error) {
	return p.flow(job, p.schedule())
})

// StochasticGradientFlow follows the gradient of one batch after another.
var StochasticGradientFlow = registry.DefineValue(registry.About{
	Section: registry.Solvers, Name: "stochastic_gradient_flow", FileColumns: fileColumns,
	Doc:     "Gradient flow on a new batch in each interval of time.",
	Example: "model: net, data: points, loss: logistic, time: 2, batch_size: 4, interval: 0.5",
	Asks:    []registry.Ability{model.OneMode},
	Gives:   registry.Gives{Retraining: "", Path: "", GradientPath: ""},
}, stochasticParams{flowParams: flowDefaults, Interval: 1, batchParams: batchDefaults},
	func(job *registry.Job, p *stochasticParams) (*Run, []scoreRow, error) {
		return p.flow(job, p.schedule())
	})

type flowParams struct {
	trainingParams
	Time      float64 `param:"time,required" min:"1e-12" max:"1e15" doc:"How long to train."`
	Tolerance float64 `param:"tolerance" min:"1e-14" max:"0.01" doc:"The relative error allowed in a step, and in integrals along the path. The default keeps losses and bounds within 0.1%: steps are shortened further where a run needs it."`
}

var flowDefaults = flowParams{trainingParams: trainingDefaults, Tolerance: train.DefaultTolerance}

func (p *flowParams) schedule() train.Schedule {
	return train.Schedule{Time: p.Time, Tolerance: p.Tolerance}
}
func (p *flowParams) facts() Facts { return p.factsWith(p.schedule()) }
func (p *flowParams) Check() error { return p.checkTraining(p.schedule()) }

func (p *flowParams) flow(job *registry.Job, schedule train.Schedule) (*Run, []scoreRow, error) {
	t, err := p.train(job, func(run *Run, _ int) error {
		run.Schedule = schedule
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	rows, err := p.rows(job, t)
	return t.Run, rows, p.emit(job, results.Rows("", rows), err)
}

type stochasticParams struct {
	flowParams
	BatchSize int     `param:"batch_size,required" min:"1" doc:"Rows in a batch."`
	Interval  float64 `param:"interval" above:"0" doc:"How long each batch is followed."`
	batchParams
}

func (p *stochasticParams) schedule() train.Schedule {
	s := p.flowParams.schedule()
	s.Stride = p.Interval
	s.BatchSize = p.BatchSize
	s.InOrder = p.Batches == "in_order"
	s.Seed = p.Seed
	return s
}

func (p *stochasticParams) facts() Facts { return p.factsWith(p.schedule()) }
func (p *stochasticParams) Check() error { return p.checkTraining(p.schedule()) }
