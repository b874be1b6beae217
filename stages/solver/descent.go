package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// GradientDescent takes steps of a fixed size.
var GradientDescent = registry.DefineValue(registry.About{
	Section: registry.Solvers, Name: "gradient_descent",
	Doc:     "Steps of a fixed rate on all the rows or on batches, as PyTorch's SGD takes them. Give one of steps, epochs and time.",
	Example: "model: net, data: points, loss: logistic, rate: 0.5, steps: 4",
}, descentParams{trainingParams: trainingDefaults, batchParams: batchDefaults}, descend)

type descentParams struct {
	trainingParams
	Rate      float64  `param:"rate,required" min:"1e-12" max:"1e12" doc:"The learning rate."`
	Steps     *int     `param:"steps" min:"1" doc:"How many steps to take."`
	Epochs    *float64 `param:"epochs" above:"0" doc:"How many passes to make over the data, each of ⌈n/batch_size⌉ steps."`
	Time      *float64 `param:"time" above:"0" doc:"rate × steps, to match a flow."`
	BatchSize *int     `param:"batch_size" min:"1" doc:"Rows in a batch. Default: all."`
	batchParams
	Momentum    float64 `param:"momentum" min:"0" below:"1" doc:"The share of the last step's velocity that is kept."`
	Nesterov    bool    `param:"nesterov" doc:"Use Nesterov's form of momentum."`
	WeightDecay float64 `param:"weight_decay" min:"0" doc:"Add this multiple of the weights to the gradient."`
	Augment     bool    `param:"augment" doc:"Flip each image at random, and shift it by up to four pixels."`
}

// schedule leaves the time zero if it depends on a number of rows that is not known.
func (p *descentParams) schedule(rows int) train.Schedule {
	s := train.Schedule{
		Stride: p.Rate, BatchSize: *cmp.Or(p.BatchSize, new(0)), InOrder: p.Batches == "in_order", Seed: p.Seed,
		Momentum: p.Momentum, Nesterov: p.Nesterov, WeightDecay: p.WeightDecay, Augment: p.Augment,
	}
	switch {
	case p.Steps != nil:
		s.Time = p.Rate * float64(*p.Steps)
	case p.Time != nil:
		s.Time = p.Rate * math.Round(*p.Time/p.Rate)
	case p.Epochs != nil:
		s.Time = p.Rate * math.Ceil(results.Round(*p.Epochs*float64(s.StepsPerEpoch(rows))))
	}
	return s
}

func (p *descentParams) facts() Facts { return p.factsWith(p.schedule(0)) }

func (p *descentParams) Check() error {
	given := slices.DeleteFunc([]bool{p.Steps != nil, p.Epochs != nil, p.Time != nil}, func(is bool) bool { return !is })
	schedule := p.schedule(dataset.FactsOf(p.Data).Rows)
	switch {
	case len(given) != 1:
		return registry.Faultf("steps", "give exactly one of steps, epochs and time")
	case p.Time != nil && math.Abs(schedule.Time-*p.Time) > 1e-9**p.Time:
		return registry.Faultf("time", "%v is not a whole number of steps at the rate %v", *p.Time, p.Rate)
	case p.Nesterov && p.Momentum == 0:
		return registry.Faultf("nesterov", "it needs momentum")
	}
	return p.check(schedule)
}

type descentRow struct {
	Time
	Epoch *float64 `column:"epoch" doc:"Passes over the data."`
	scoreColumns
	Outcome Outcome `column:"outcome" doc:"trained or, for nas_bench_201, diverged or disconnected. The scores are then NULL."`
}

func descend(job *registry.Job, p *descentParams) (*Run, []descentRow, error) {
	t, scores, err := p.run(job, p.schedule)
	if err != nil {
		return nil, nil, err
	}
	var rows []descentRow
	for _, row := range scores {
		rows = append(rows, descentRow{row.Time, t.Epoch(row.T), row.scoreColumns, t.Outcome})
	}
	return t.Run, rows, nil
}
