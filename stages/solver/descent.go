package solver

import (
	"cmp"
	"math"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// Descent holds the parameters that every solver with an optimizer has. See DefineDescent.
type Descent struct {
	trainingParams
	Rate      float64  `param:"rate,required" min:"1e-12" max:"1e12" doc:"The learning rate."`
	Schedule  string   `param:"schedule" enum:"constant,cosine" doc:"cosine lowers the rate to zero over all the steps, as PyTorch's CosineAnnealingLR does. t is still rate × step."`
	Steps     *int     `param:"steps" min:"1" doc:"How many steps to take."`
	Epochs    *float64 `param:"epochs" above:"0" doc:"How many passes to make over the data, each of ⌈n/batch_size⌉ steps."`
	Time      *float64 `param:"time" above:"0" doc:"rate × steps, to match a flow."`
	UntilLoss *float64 `param:"until_loss" min:"0" doc:"Stop after the first epoch that ends with train_loss at or below this, which is then the last checkpoint. Resamples take as many steps."`
	BatchSize *int     `param:"batch_size" min:"1" doc:"Rows in a batch. Default: all."`
	batchParams
	Augment bool `param:"augment" doc:"Flip each image at random, and shift it by up to four pixels."`
}

// DescentDefaults holds the defaults of Descent.
var DescentDefaults = Descent{trainingParams: trainingDefaults, batchParams: batchDefaults, Schedule: "constant"}

func (p *Descent) descent() *Descent { return p }

// schedule has no optimizer yet. It leaves the time zero if that depends on a number of rows that is not known.
func (p *Descent) schedule(rows int) train.Schedule {
	s := train.Schedule{
		Stride: p.Rate, Cosine: p.Schedule == "cosine", UntilLoss: p.UntilLoss,
		BatchSize: *cmp.Or(p.BatchSize, new(0)), InOrder: p.Batches == "in_order", Seed: p.Seed, Augment: p.Augment,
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

func (p *Descent) facts() Facts { return p.factsWith(p.schedule(0)) }

// Check implements registry.Checker. Parameters that embed Descent and have a Check of their own must call this one.
func (p *Descent) Check() error {
	given := 0
	for _, is := range []bool{p.Steps != nil, p.Epochs != nil, p.Time != nil} {
		if is {
			given++
		}
	}
	schedule := p.schedule(dataset.FactsOf(p.Data).Rows)
	switch {
	case given != 1:
		return registry.Faultf("steps", "give exactly one of steps, epochs and time")
	case p.Time != nil && math.Abs(schedule.Time / *p.Time - 1) > 1e-9:
		return registry.Faultf("time", "%v is not a whole number of steps at the rate %v", *p.Time, p.Rate)
	}
	return p.checkTraining(schedule)
}

type descentRow struct {
	Time
	Epoch *float64 `column:"epoch" doc:"Passes over the data."`
	scoreColumns
	Outcome Outcome `column:"outcome" doc:"trained, or unconverged if until_loss was not reached. For nas_bench_201 also diverged or disconnected, with NULL scores."`
	savedColumn
}

func (p *Descent) descend(job *registry.Job, name string, optimizer train.Optimizer) (*Run, []descentRow, error) {
	t, err := p.train(job, func(run *Run, rows int) error {
		run.Schedule = p.schedule(rows)
		return run.setOptimizer(name, optimizer)
	})
	if err != nil {
		return nil, nil, err
	}
	scores, err := p.rows(job, t)
	var rows []descentRow
	for _, row := range scores {
		rows = append(rows, descentRow{row.Time, t.Epoch(row.T), row.scoreColumns, t.Outcome, row.savedColumn})
	}
	return t.Run, rows, p.emit(job, results.Rows("", rows), err)
}
