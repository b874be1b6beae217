package solver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/dataset"
	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// KernelRidge fits values and gradients.
var KernelRidge = registry.DefineValue(registry.About{
	Section: registry.Solvers, Name: "kernel_ridge",
	Doc: "Kernel ridge regression on values and, where the data has them, gradients (Sobolev training). " +
		"It minimizes mean[(y − f(x))² + β‖g − ∇f(x)‖²] + λ‖f‖², in float64, over the derivatives that are given. " +
		"A system too ill-conditioned to solve is an error.",
	Example: "model: kernel, data: curve, lambda: 1e-4, predictions: true",
	More:    []*results.Table{results.Rows[predictionRow]("predictions", nil)},
}, RidgeParams{Method: rkhs.Auto, Tolerance: 1e-7}, fitRidge)

// RidgeParams are the parameters of kernel_ridge.
type RidgeParams struct {
	Model       registry.Input[*model.Kernel]    `param:"model,required" doc:"The kernel."`
	Data        registry.Input[*dataset.Dataset] `param:"data,required" doc:"A dataset of numbers."`
	Lambda      float64                          `param:"lambda,required" min:"0" max:"1e30" doc:"The weight of the norm."`
	LambdaPower float64                          `param:"lambda_power" min:"0" max:"10" doc:"Use lambda·n^(−lambda_power)."`
	Beta        *float64                         `param:"beta" min:"0" max:"1e30" doc:"The weight of the gradients. Default: 1 if the data has them, else 0."`
	Method      rkhs.Method                      `param:"method" enum:"auto,direct,iterative" doc:"direct is Cholesky's. iterative is conjugate gradients that never form the matrix. auto is direct up to 1,500 unknowns, and up to 12,000 if iterating stalls."`
	Tolerance   float64                          `param:"tolerance" min:"1e-14" max:"1e-3" doc:"The relative residual at which iterating may stop. The residual must also be below 1,000 × tolerance × the training error. A system of up to 1,500 unknowns goes on to 1e-10 at least."`
	Predictions bool                             `param:"predictions" doc:"Also write the table predictions, with gradient_1 and so on after the columns below, in the file's units."`
}

// Check implements registry.Checker.
func (p *RidgeParams) Check() error {
	facts := dataset.FactsOf(p.Data)
	if facts.Gradients {
		p.Beta = cmp.Or(p.Beta, new(1.0))
	} else if facts.NoGradients {
		p.Beta = cmp.Or(p.Beta, new(0.0))
	}
	lengths := 1
	if kernel, ok := p.Model.Params.(*model.KernelParams); ok {
		lengths = len(kernel.Length)
	}
	return cmp.Or(dataset.RequireTargets("data", p.Data), p.suits(facts, lengths))
}

func (p *RidgeParams) suits(facts dataset.Facts, lengths int) error {
	switch {
	case facts.Labels:
		return registry.Faultf("data", "it has classes, and kernel_ridge needs a target of numbers")
	case facts.NoGradients && *p.Beta > 0:
		return registry.Faultf("beta", "the data has no gradients: name their columns in its gradients, or set beta: 0")
	case lengths > 1 && facts.Width > 0 && lengths != facts.Width:
		return registry.Faultf("model", "it has %d lengths, and the data has %d features", lengths, facts.Width)
	case p.Method == rkhs.Iterative && p.Lambda == 0:
		return registry.Faultf("lambda", "the iterative method needs it above 0")
	}
	return nil
}

// Quick implements registry.Quicker.
func (p *RidgeParams) Quick() bool {
	facts := dataset.FactsOf(p.Data)
	return facts.Rows > 0 && facts.Width > 0 && facts.Rows*(facts.Width+1) <= 2000
}

// LambdaAt is λ for n rows.
func (p *RidgeParams) LambdaAt(n int) float64 { return p.Lambda * math.Pow(float64(n), -p.LambdaPower) }

// Tables implements registry.Shaper.
func (p *RidgeParams) Tables(declared []*results.Table) []*results.Table {
	if !p.Predictions {
		return declared[:1]
	}
	return []*results.Table{declared[0], openPredictions}
}

var openPredictions = &results.Table{
	Name: "predictions", Columns: results.Rows[predictionRow]("", nil).Columns, Open: true,
}

// A Regression is the value of kernel_ridge: the problem that it solved.
type Regression struct {
	Data registry.Input[*dataset.Dataset]
	rkhs.Ridge
}

type ridgeRow struct {
	RMSE         *float64 `column:"rmse,main" noise:"1e-6" doc:"The root mean squared error on the test rows."`
	GradientRMSE *float64 `column:"gradient_rmse,main" noise:"1e-6" doc:"√ of the mean of ‖g − ∇f‖² on the test rows, if they have gradients. It covers the derivatives that are given, in the file's units."`
	TrainRMSE    float64  `column:"train_rmse,main" noise:"1e-6" doc:"The same as rmse, on the training rows."`
	Norm         float64  `column:"rkhs_norm,main" doc:"‖f‖. NULL if the coefficients cancel so much that float64 cannot tell it."`
	Residual     float64  `column:"residual" noise:"1e-6" doc:"The linear system's relative residual."`
	Iterations   int      `column:"iterations" noise:"1e9" doc:"Of conjugate gradients, or 0 if the direct method gave the answer."`
}

type predictionRow struct {
	Row        int     `column:"row,key" doc:"The test row, from 0."`
	Prediction float64 `column:"prediction" doc:"The fitted function's value on the row."`
}

func fitRidge(job *registry.Job, p *RidgeParams) (*Regression, []ridgeRow, error) {
	kernel, err := p.Model.Load(job)
	d, noData := dataset.Open(job, p.Data)
	if err := errors.Join(err, noData); err != nil {
		return nil, nil, err
	}
	facts := dataset.Facts{Labels: len(d.Classes) > 0, NoGradients: !d.Train.HasGradients(), Width: d.Train.Inputs.Width}
	settled := *p // a plugin's dataset shows only now whether it has gradients
	settled.Beta = cmp.Or(p.Beta, new(1.0))
	if p.Beta == nil && facts.NoGradients {
		*settled.Beta = 0
	}
	if err := settled.suits(facts, len(kernel.Lengths)); err != nil {
		return nil, nil, err
	}
	x := data.Matrix[float64](job.For, d.Train, 1)
	if kernel.DefaultLength && kernel.Isolates(x) {
		return nil, nil, registry.Faultf("model", "at its default length of 1 no two rows see each other, "+
			"so every prediction would be zero: %s", adviseLength(x))
	}
	ridge := rkhs.Ridge{
		Kernel: kernel.Kernel, Lambda: p.LambdaAt(d.Train.Len()), Beta: *settled.Beta,
		Method: p.Method, Tolerance: p.Tolerance,
	}
	fit, err := ridge.Solve(job.For, x, d.Train.Observations(), func(bytes int64) error {
		return job.Reserve(bytes, "n, or set method: iterative")
	})
	if err != nil {
		return nil, nil, err
	}
	row := ridgeRow{Norm: fit.Norm, Residual: fit.Residual, Iterations: fit.Iterations}
	row.TrainRMSE = floats.Distance(fit.Fitted, d.Train.Targets, 2) / math.Sqrt(float64(d.Train.Len()))
	predicted, truth := fit.Predict(data.Matrix[float64](job.For, d.Test, 1)), d.Test.Observations()
	toFileUnits(predicted, d.Train.Inputs)
	toFileUnits(truth, d.Train.Inputs)
	row.RMSE, row.GradientRMSE = rkhs.RMSE(predicted, truth, 0, 1), rkhs.RMSE(predicted, truth, 1, truth.Cols)
	if p.Predictions {
		job.Emit(predictionsTable(predicted))
	}
	return &Regression{p.Data, ridge}, []ridgeRow{row}, nil
}

// adviseLength gives a length for each feature or, where that would be a long list, one for all.
func adviseLength(x linalg.Matrix[float64]) string {
	lengths := rkhs.SuitableLengths(x)
	if len(lengths) > 12 {
		lengths = []float64{floats.Norm(lengths, 2) / math.Sqrt(float64(len(lengths)))}
	}
	return "give the kernel length: " + strings.ReplaceAll(fmt.Sprintf("%.2g", lengths), " ", ", ")
}

// toFileUnits undoes the chain rule of a normalized table, in rows of a value and perhaps a gradient.
func toFileUnits(rows linalg.Matrix[float64], inputs *data.Inputs) {
	scales := inputs.Scales()[:rows.Cols-1]
	for i := range rows.Rows {
		floats.Div(rows.Row(i)[1:], scales)
	}
}

func predictionsTable(predicted linalg.Matrix[float64]) *results.Table {
	rows := make([]predictionRow, predicted.Rows)
	for i := range rows {
		rows[i] = predictionRow{i, predicted.Row(i)[0]}
	}
	table := results.Rows("predictions", rows)
	for m := 1; m < predicted.Cols; m++ {
		c := table.Add(results.Field{Name: fmt.Sprint("gradient_", m), Type: results.Float})
		for i := range rows {
			c.AppendFloat(predicted.Row(i)[m])
		}
	}
	return table
}
