package stages_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
)

// writeRuns writes runs of y = sin(a) + b², which is 1 more for steel. Some lack d_a, and all lack a derivative in b.
// Its column wrong is d_a per degree.
func (l lab) writeRuns() {
	text := []byte("name,a,b,metal,row,y,d_a,wrong\n")
	for i := range 24 {
		a, b, metal := math.Mod(0.618*float64(i), 1)*3, math.Mod(0.414*float64(i), 1), i%2
		slope := fmt.Sprint(math.Cos(a))
		if i%4 == 0 {
			slope = ""
		}
		text = fmt.Appendf(text, "%03d,%v,%v,%s,7,%v,%s,%v\n",
			i, a, b, []string{"iron", "steel"}[metal], math.Sin(a)+b*b+float64(metal), slope, math.Cos(a)*math.Pi/180)
	}
	l.write("runs.csv", text)
	l.write("new.csv", []byte("Metal;row;note;b;name;a\nsteel;7;x;0,5;007;1\niron;7;y;0,25;008;2\n"))
}

const surrogateSpec = `
datasets:
  runs: {use: table, path: runs.csv, id: name, target: y, gradients: {a: d_a}, categorical: [metal], ignore: [wrong]}
  part: {use: sample, from: runs, folds: 6, fold: 0}
solvers:
  fit: {use: gaussian_process, data: part, predict: new.csv}
`

// surrogateTables runs surrogateSpec, and returns the tables of its fit by name.
func (l lab) surrogateTables(overrides ...string) map[string]*results.Table {
	tables := map[string]*results.Table{}
	for _, stage := range l.run(surrogateSpec, overrides...).Stages {
		if stage.Stage.Name != "fit" {
			continue
		}
		tables[""] = stage.Tables[0]
		for _, further := range stage.Further() {
			table := must(further.Table())
			tables[table.Name] = table
		}
	}
	return tables
}

func TestASurrogatePredictsAFileByItsNames(t *testing.T) {
	l := newLab(t)
	l.writeRuns()
	tables := l.surrogateTables()
	predictions := tables["predictions"]
	const names = "split row id truth prediction std a b metal=iron metal=steel input_row " +
		"d_a d_b d_metal=iron " +
		"d_metal=steel d_row"
	if got := strings.Join(predictions.Names(), " "); got != names {
		t.Fatalf("the columns are %s", got)
	}
	id := predictions.Column("id").Value(predictions.Len() - 1)
	if id != "008" ||
		!math.IsNaN(last(predictions, "truth")) {
		t.Errorf("the last row is %v, with the truth %v", id, last(predictions, "truth"))
	}
	l.wantClose("prediction", last(predictions, "prediction"), math.Sin(2)+0.0625, 0.01)
	l.wantClose("d_a", last(predictions, "d_a"), math.Cos(2), 0.02)
	l.wantClose("d_b", last(predictions, "d_b"), 0.5, 0.05)

	squares, counts := map[string]float64{}, map[string]float64{}
	for row, split := range predictions.Column("split").Texts {
		squares[split] += math.Pow(predictions.Column("prediction").Number(row)-predictions.Column("truth").Number(row), 2)
		counts[split]++
	}
	l.wantClose("loo_rmse", last(tables[""], "loo_rmse"), math.Sqrt(squares["train"]/counts["train"]), 1e-9)
	l.wantClose("rmse", last(tables[""], "rmse"), math.Sqrt(squares["test"]/counts["test"]), 1e-9)

	fitted := tables["features"].Column("gradients").Ints
	if fitted[0] < 14 || fitted[0] > 18 || slices.Max(fitted[1:]) != 0 {
		t.Errorf("it fitted %v derivatives", fitted)
	}
	without := l.surrogateTables("solvers.fit.use_gradients=false")
	if without["features"].Column("gradients").Ints[0] != 0 {
		t.Error("use_gradients: false used them")
	}
	if got := l.surrogateTables("datasets.runs.normalize=standard"); csvOf(got["predictions"]) != csvOf(predictions) {
		t.Error("normalize changed the predictions")
	}
}

func TestASurrogateRefuses(t *testing.T) {
	l := newLab(t)
	l.writeRuns()
	wrong := []string{"datasets.runs.gradients={a: wrong}", "datasets.runs.ignore=[d_a]"}
	l.refuses(`the column "wrong" is about 0.017`, surrogateSpec, wrong...)
	l.refuses("is it per degree, and the input in radians?", surrogateSpec, wrong...)
	l.run(surrogateSpec, append(wrong, "solvers.fit.check_gradients=false")...)
	l.refuses(`its column "d_a" is an input`, surrogateSpec, "datasets.runs.gradients={}", "datasets.runs.missing=mean")
	l.refuses("needs a target of numbers", surrogateSpec, "datasets.runs={use: table, path: points.csv, label: kind}")
	for file, message := range map[string]string{
		"a,b,metal,row\n1,1,iron,7\n1,1,iron,8\n": `new.csv, row 3: "row" is 8 here and 7 in every training row`,
		"a,b,metal,row\n1,,iron,7\n":              `new.csv, row 2, column "b": the cell is empty`,
		"a,metal,row\n1,iron,7\n":                 `there is no column "b"`,
	} {
		l.write("new.csv", []byte(file))
		l.refuses(message, surrogateSpec)
	}
}
