package solver

import (
	"errors"
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

// networkParams are what every solver of a network has.
type networkParams struct {
	Model       registry.Input[model.Network]    `param:"model,required" doc:"The network."`
	Data        registry.Input[*dataset.Dataset] `param:"data,required" doc:"The dataset."`
	Loss        nn.Loss                          `param:"loss,required" enum:"logistic,sigmoid,cross_entropy,squared" doc:"logistic and sigmoid take two classes as −1 and +1. squared is ½‖f − y‖², on numbers, on ±1 or on one-hot rows."`
	Precision   string                           `param:"precision" enum:"float32,float64" doc:"The type of the weights and gradients. A run goes over to float64 by itself where float32 is too coarse for it. Sums are always in float64."`
	SaveWeights bool                             `param:"save_weights" doc:"Write the whole state_dict at each checkpoint as a safetensors file, and its path in the column weights."`
}

var networkDefaults = networkParams{Precision: "float32"}

func (p *networkParams) factsWith(schedule train.Schedule) Facts {
	known, _ := p.Model.Params.(model.Lacker)
	return Facts{Model: known, Data: dataset.FactsOf(p.Data), Loss: p.Loss, Schedule: schedule}
}

// checkNetwork fits the model, the data and the loss together, as far as the spec tells of them.
func (p *networkParams) checkNetwork() error {
	if err := dataset.RequireTargets("data", p.Data); err != nil {
		return err
	}
	facts := dataset.FactsOf(p.Data)
	task := model.Task{Width: facts.Width, Shape: facts.Shape, Flat: facts.NotImages, Loss: p.Loss}
	if facts.Numbers || facts.Classes > 0 {
		if err := checkLoss(p.Loss, facts.Classes); err != nil {
			return err
		}
		task.Outputs = p.Loss.Outputs(facts.Classes)
	} else if p.Loss == nn.Logistic || p.Loss == nn.Sigmoid {
		task.Outputs = 1
	}
	if network, ok := p.Model.Params.(model.Acceptor); ok {
		if err := network.Accepts(task); err != nil {
			return registry.Faultf("model", "%s does not fit %s: %v", p.Model.Stage, p.Data.Stage, err)
		}
	}
	return nil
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

// start loads the model and the data of a run. Plan sets its schedule, for so many rows.
func (p *networkParams) start(job *registry.Job, plan func(run *Run, rows int) error) (*Training, error) {
	data, err := dataset.Open(job, p.Data)
	if err != nil {
		return nil, err
	}
	run := &Run{Model: p.Model, Data: p.Data, Loss: p.Loss, Outcome: Trained}
	if err := plan(run, data.Train.Len()); err != nil {
		return nil, err
	}
	t, err := run.build(job, data)
	if err != nil {
		return nil, err
	}
	given := train.Accuracy{Double: p.Precision == "float64"}
	run.Schedule.Accuracy = given.For(data.Train)
	// Token ids are large, but no reason for float64. Plain rows are not screened again.
	if t.Opaque && run.Schedule.Descends() {
		run.Schedule.Double, run.Schedule.Plain = given.Double, true
	}
	return t, nil
}

// Time is the key of every table with a row for each checkpoint.
type Time struct {
	T float64 `column:"t,key" doc:"Training time. For descent it is rate × step."`
}

type scoreColumns struct {
	TrainLoss  float64  `column:"train_loss" doc:"The mean loss on the training rows."`
	TestLoss   *float64 `column:"test_loss" doc:"The mean loss on the test rows, if there are any."`
	TrainError *float64 `column:"train_error" noise:"0.005" doc:"The share of training rows in the wrong class."`
	TestError  *float64 `column:"test_error" noise:"0.005" doc:"The share of test rows in the wrong class."`
}

type savedColumn struct {
	Weights *string `column:"weights" doc:"Only with save_weights: the file's path, within the output folder."`
}

var fileColumns = []string{"weights"}

type scoreRow struct {
	Time
	scoreColumns
	savedColumn
}

// rows describes the start and each checkpoint, and saves their weights if asked.
func (p *networkParams) rows(job *registry.Job, t *Training) (rows []scoreRow, err error) {
	for at, time := range append([]float64{0}, t.Schedule.Checkpoints...) {
		if at == 0 && t.Startless {
			continue
		}
		score := t.Scores.Train[at]
		row := scoreRow{Time: Time{time}, scoreColumns: scoreColumns{TrainLoss: score.Loss, TestLoss: t.TestLoss(at)}}
		if len(t.Classes) > 0 {
			row.TrainError = &score.Error
		}
		if len(t.Classes) > 0 && row.TestLoss != nil {
			row.TestError = &t.Scores.Test[at].Error
		}
		if p.SaveWeights && t.HasWeights() {
			name := fmt.Sprint("t=", results.Format(results.Round(time)))
			path, unsaved := job.SaveAs(name, "safetensors", t.Safetensors(t.Weights(at), t.Schedule.Double))
			row.Weights = &path
			err = errors.Join(err, unsaved)
		}
		rows = append(rows, row)
	}
	return rows, err
}

// Tables implements registry.Shaper.
func (p *networkParams) Tables(declared []*results.Table) []*results.Table {
	if p.SaveWeights {
		return declared
	}
	isFile := func(c *results.Column) bool { return slices.Contains(fileColumns, c.Name) }
	return []*results.Table{{Columns: slices.DeleteFunc(slices.Clone(declared[0].Columns), isFile)}}
}

// emit hands over the solver's table, in the shape that Tables gives it, and passes an error on.
func (p *networkParams) emit(job *registry.Job, table *results.Table, err error) error {
	job.Emit(p.Tables([]*results.Table{table})[0])
	return err
}
