// Package surrogate is the stage gaussian_process: start at fit, and see numeric/gp for the mathematics.
// It is not in package solver because it reads a file of rows, and a change to a reader should retrain no network.
package surrogate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/gp"
	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

type matrix = linalg.Matrix[float64]

// GaussianProcess fits values and gradients with no settings.
var GaussianProcess = registry.Define(registry.About{
	Section: registry.Solvers, Name: "gaussian_process",
	Doc: "A surrogate with error bars, from values and any gradients, that needs no settings. " +
		"It scales the data, tunes up to three kernels by their likelihood, and blends them. " +
		"It also saves the model as safetensors. See [Surrogates](surrogates.md).",
	Assumes: "Its error bars are a Gaussian process's, widened where left-out rows call for it. They are no guarantee, " +
		"least of all outside the range of the training rows.",
	Example: "data: curve",
	More: []*results.Table{
		results.Rows[featureRow]("features", nil),
		results.Rows[predictionRow]("predictions", nil),
	},
	FileColumns: []string{"model"},
}, params{UseGradients: true, CheckGradients: true}, fit)

type params struct {
	Data           registry.Input[*dataset.Dataset] `param:"data,required" doc:"A dataset of numbers, with up to 500 inputs and 50,000 training rows."`
	UseGradients   bool                             `param:"use_gradients" doc:"Fit the derivatives that the data has. An empty cell is unobserved."`
	CheckGradients bool                             `param:"check_gradients" doc:"Refuse derivatives that contradict the values, and name the likely factor or swap."`
	Predict        *registry.File                   `param:"predict" doc:"A file of rows to predict, whose columns are matched by name. The table predictions has the inputs and d_FEATURE after the columns below."`
}

// Tuning takes time as the inputs, and a product with the Gram matrix as the square of the rows.
// At either limit a fit takes many minutes.
const (
	maxInputs = 500
	maxRows   = 50_000
)

// Check implements registry.Checker.
func (p *params) Check() error {
	return cmp.Or(dataset.RequireTargets("data", p.Data), suits(dataset.FactsOf(p.Data)))
}

func suits(facts dataset.Facts) error {
	switch {
	case facts.Labels:
		return registry.Faultf("data", "it has classes, and gaussian_process needs a target of numbers")
	case facts.Width > maxInputs:
		return registry.Faultf("data", "it has %d inputs, and the limit is %d: choose some with features",
			facts.Width, maxInputs)
	case facts.Rows > maxRows:
		return registry.Faultf("data", "it has %d training rows, and the limit is %d: fit a sample of them",
			facts.Rows, maxRows)
	}
	return nil
}

// Tables implements registry.Shaper. The columns of predictions depend on the data.
func (p *params) Tables(declared []*results.Table) []*results.Table {
	tables := slices.Clone(declared)
	predictions := *tables[len(tables)-1]
	predictions.Open = true
	tables[len(tables)-1] = &predictions
	return tables
}

func fit(job *registry.Job, p *params) ([]scoreRow, error) {
	d, err := dataset.OpenUnscaled(job, p.Data)
	if err != nil {
		return nil, err
	}
	facts := dataset.Facts{Labels: len(d.Classes) > 0, Width: d.Train.Inputs.Width, Rows: d.Train.Len()}
	if err := suits(facts); err != nil {
		return nil, err
	}
	names := inputNames(d)
	if err := refuseUndeclaredGradients(names); err != nil {
		return nil, err
	}
	train, test := newSplit(job, "train", d.Train), newSplit(job, "test", d.Test)
	candidates, err := p.candidates(job, d, names, train.x)
	if err != nil {
		return nil, err
	}
	process, err := p.fitTo(job, train, test.x.Rows+candidates.x.Rows)
	if contradictions, ok := errors.AsType[gp.Contradictions](err); ok {
		return nil, explain(contradictions, names, d.Header)
	}
	if err != nil {
		return nil, err
	}
	train.Prediction = process.LeaveOut()
	test.Prediction = process.Predict(test.x)
	candidates.Prediction = process.Predict(candidates.x)

	report := process.Report()
	job.Emit(featuresTable(names, train.x, report))
	job.Emit(predictionsTable(names, train, test, candidates))
	row := score(train, test, report)
	row.Model, err = job.SaveAs("", "safetensors", encode(process))
	return []scoreRow{row}, err
}

// A split is rows to predict.
type split struct {
	name     string
	examples data.Examples
	x        matrix
	truth    matrix // a value and perhaps a gradient in each row, or no columns
	gp.Prediction
}

func newSplit(job *registry.Job, name string, examples data.Examples) split {
	x := data.Matrix[float64](job.For, examples, 1)
	return split{name: name, examples: examples, x: x, truth: examples.Observations()}
}

// fitTo also reserves the memory to predict so many further rows.
func (p *params) fitTo(job *registry.Job, train split, further int) (*gp.Process, error) {
	const copies = 10 // of a predicted row: scaled, warped, blended, restored, in the table and in the cache
	x, targets := train.x, train.truth
	if !p.UseGradients {
		targets = targets.Block(0, targets.Rows, 0, 1)
	}
	options := gp.Defaults
	options.CheckGradients = p.CheckGradients
	toFit := options.Bytes(x.Rows, x.Cols, len(rkhs.Observe(targets)))
	toPredict := linalg.Bytes[float64](copies * further * (4 + x.Cols))
	if err := job.Reserve(toFit+toPredict, "the number of rows"); err != nil {
		return nil, err
	}
	return gp.Fit(job.For, x, targets, options)
}

// inputNames gives x1, x2 and so on to inputs that have no names.
func inputNames(d *dataset.Data) []string {
	if d.Features != nil {
		return d.Features
	}
	names := make([]string, d.Train.Inputs.Width)
	for m := range names {
		names[m] = fmt.Sprint("x", m+1)
	}
	return names
}

func encode(process *gp.Process) []byte {
	var file model.Blueprint
	var values []float64
	for _, array := range process.Arrays() {
		file.Tensors = append(file.Tensors, nn.Tensor{Name: array.Name, Shape: array.Shape, Whole: array.Whole})
		values = append(values, array.Values...)
	}
	return file.Safetensors(values, true)
}
