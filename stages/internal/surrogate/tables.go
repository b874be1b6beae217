package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/gp"
	"github.com/boundlab/boundlab/stages/internal/numeric/rkhs"
)

type scoreRow struct {
	LeftOut      float64  `column:"loo_rmse,main" doc:"The root mean squared error of predicting each training row from the others, without tuning again."`
	RMSE         *float64 `column:"rmse,main" doc:"The root mean squared error on the test rows."`
	R2           *float64 `column:"r2,main" doc:"One less their mean squared error over their variance."`
	GradientRMSE *float64 `column:"gradient_rmse" doc:"√ of the mean of ‖g − ∇f‖² on the test rows, over the derivatives that they have."`
	Coverage     *float64 `column:"coverage,main" doc:"The share of the test values that lie within 1.96·std of their predictions. It should be near 0.95."`
	Kernel       string   `column:"kernel" doc:"The best kernel on the inputs as they are. noise and the table features describe it."`
	Rotated      float64  `column:"rotated" noise:"0.01" doc:"The weight in the blend of a kernel whose inputs are rotated to the directions in which the gradients vary."`
	Noise        float64  `column:"noise" doc:"The standard deviation of the noise that it found on the values."`
	NoiseFloor   float64  `column:"noise_floor" doc:"The least noise that it allowed. Above 3,000 numbers this is raised until the matrix-free solver converges."`
	StdRows      int      `column:"std_rows" doc:"The distinct training rows that std and loo_rmse rest on. Above 3,000 numbers they are a part, so both err on the large side."`
	Model        string   `column:"model" doc:"The path of the saved model, within the output folder."`
}

// deviations95 is half the width of a normal distribution's central 95%.
const deviations95 = 1.96

func score(train, test split, report gp.Report) scoreRow {
	row := scoreRow{
		LeftOut:      *rkhs.RMSE(train.Means, train.truth, 0, 1),
		RMSE:         rkhs.RMSE(test.Means, test.truth, 0, 1),
		GradientRMSE: rkhs.RMSE(test.Means, test.truth, 1, test.truth.Cols),
		Kernel:       string(report.Family), Rotated: report.RotatedWeight,
		Noise: report.Noise, NoiseFloor: report.NoiseFloor, StdRows: report.FactoredRows,
	}
	if row.RMSE == nil {
		return row
	}
	truths := test.examples.Targets
	covered := 0.0
	for i, truth := range truths {
		if math.Abs(test.Means.Row(i)[0]-truth) <= deviations95*test.Deviations[i] {
			covered++
		}
	}
	row.Coverage = new(covered / float64(len(truths)))
	if floats.Max(truths) > floats.Min(truths) {
		row.R2 = new(1 - math.Pow(*row.RMSE/stat.PopStdDev(truths, nil), 2))
	}
	return row
}

type featureRow struct {
	Feature       string  `column:"feature,key" doc:"The input, in the order that the saved model takes them."`
	Low           float64 `column:"low" doc:"Its least value in the training rows."`
	High          float64 `column:"high" doc:"The feature's greatest training value."`
	Length        float64 `column:"length,main" doc:"The kernel's length at the middle of that range, in the input's units. NULL if the input is constant, or its derivatives are all zero."`
	Warp          float64 `column:"warp,main" doc:"The log of how much longer the length is at high than at low. At ln(high/low), the fit takes the input's logarithm."`
	Gradients     int     `column:"gradients,main" doc:"How many of its derivatives were fitted."`
	GradientNoise float64 `column:"gradient_noise,main" doc:"The standard deviation of the noise found on them."`
}

func featuresTable(names []string, x matrix, report gp.Report) *results.Table {
	rows := make([]featureRow, len(names))
	columns := x.T().Clone()
	for m, input := range report.Inputs {
		rows[m] = featureRow{
			Feature: names[m], Low: floats.Min(columns.Row(m)), High: floats.Max(columns.Row(m)),
			Length: input.Length, Warp: input.Warp, Gradients: input.Derivatives, GradientNoise: input.Noise,
		}
	}
	return results.Rows("features", rows)
}

type predictionRow struct {
	Split      string   `column:"split,key" doc:"train, where each row is predicted from the others; test; or predict."`
	Row        int      `column:"row,key" doc:"Its place in that split, from 0."`
	ID         *string  `column:"id,main" doc:"Its name, if its file has the dataset's id."`
	Truth      *float64 `column:"truth,main" doc:"Its target, unless the split is predict."`
	Prediction float64  `column:"prediction,main" doc:"The predicted target."`
	Std        float64  `column:"std,main" doc:"The standard deviation of a new value there, noise included."`
}

// predictionsTable has the declared columns, then the inputs, and then the predicted derivative in each.
func predictionsTable(names []string, splits ...split) *results.Table {
	var rows []predictionRow
	for _, s := range splits {
		for i, deviation := range s.Deviations {
			row := predictionRow{Split: s.name, Row: i, ID: s.examples.ID(i), Prediction: s.Means.Row(i)[0], Std: deviation}
			if s.truth.Cols > 0 {
				row.Truth = &s.examples.Targets[i]
			}
			rows = append(rows, row)
		}
	}
	table := results.Rows("predictions", rows)
	add := func(name string, cell func(s split, row int) float64) {
		column := table.Add(results.Field{Name: name, Type: results.Float})
		column.Grow(len(rows))
		for _, s := range splits {
			for i := range s.x.Rows {
				column.AppendFloat(cell(s, i))
			}
		}
	}
	for m, name := range names {
		add(freeName(name, table, names), func(s split, row int) float64 { return s.x.Row(row)[m] })
	}
	for m, name := range names {
		add(derivativePrefix+name, func(s split, row int) float64 { return s.Means.Row(row)[1+m] })
	}
	return table
}

// freeName prefixes an input's name until neither a column nor another input has it.
func freeName(input string, table *results.Table, inputs []string) string {
	if table.Column(input) == nil {
		return input
	}
	name := "input_" + input
	for table.Column(name) != nil || slices.Contains(inputs, name) {
		name = "input_" + name
	}
	return name
}
