package stages_test

import (
	"fmt"
	"go/build"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/runner"
)

// A specimen is a row of a table with an id, a category, gaps and raw units.
type specimen struct {
	id, alloy   string
	year, price float64 // the price may be NaN
	y           float64
}

func specimens(count int) (rows []specimen) {
	for i := range count {
		a, b := math.Sin(float64(7*i+1)), math.Cos(float64(i*i))
		row := specimen{fmt.Sprintf("%03d", i), []string{"1.10", "1.1", "steel"}[i%3], 2000 + 9*a, 4e5 + 1e5*b, a * b}
		if i%5 == 2 {
			row.price = math.NaN()
		}
		if i == 4 {
			row.alloy = "rare"
		}
		rows = append(rows, row)
	}
	return rows
}

func rawFile(rows []specimen) []byte {
	text := []byte("id,year,alloy,note,price,y\n")
	for _, r := range rows {
		text = fmt.Appendf(text, "%s,%v,%s,fine,%v,%v\n", r.id, r.year, r.alloy, r.price, r.y)
	}
	return text
}

// preparedFile does by hand what categorical, missing and normalize should, from the training rows.
func preparedFile(train, rows []specimen) []byte {
	var years, prices []float64
	var alloys []string
	for _, r := range train {
		years, alloys = append(years, r.year), append(alloys, r.alloy)
		if !math.IsNaN(r.price) {
			prices = append(prices, r.price)
		}
	}
	alloys = slices.Compact(slices.Sorted(slices.Values(alloys)))
	year, yearSpread := stat.PopMeanStdDev(years, nil)
	price := stat.Mean(prices, nil)
	priceSpread := stat.PopStdDev(append(prices, slices.Repeat([]float64{price}, len(train)-len(prices))...), nil)
	text := []byte("year,is_" + strings.Join(alloys, ",is_") + ",price,y\n")
	for _, r := range rows {
		text = fmt.Appendf(text, "%v,", (r.year-year)/yearSpread)
		for _, alloy := range alloys {
			text = fmt.Appendf(text, "%v,", alloy == r.alloy)
		}
		if math.IsNaN(r.price) {
			r.price = price
		}
		text = fmt.Appendf(text, "%v,%v\n", (r.price-price)/priceSpread, r.y)
	}
	return text
}

const rawRoles = "target: y, id: id, ignore: note, categorical: alloy, missing: mean, normalize: standard"

const boundOnData = `
models: {net: {use: mlp, hidden: [5], activation: tanh}}
solvers: {flow: {use: gradient_flow, model: net, data: d, loss: squared, time: 1, checkpoints: 1, precision: float64}}
bounds: {lpk: {use: loss_path_kernel, run: flow, sets: [set]}}
`

func TestAFoldLearnsFromItsOwnTrainingRows(t *testing.T) {
	l, all := newLab(t), specimens(40)
	l.write("raw.csv", rawFile(all[:20]))
	l.write("unused.csv", rawFile(all[20:24]))
	l.write("set.csv", rawFile(all[24:]))
	for fold := range 5 {
		got := l.run(fmt.Sprintf(`
datasets:
  all: {use: table, path: raw.csv, test: unused.csv, %s}
  d: {use: sample, from: all, folds: 5, fold: %d}
  set: {use: table, path: set.csv, %[1]s}`, rawRoles, fold) + boundOnData)
		splits, rows := map[string][]specimen{}, got.Table("d.rows")
		for i := range rows.Len() {
			split, source := rows.Column("split").Texts[i], all[rows.Column("source_row").Ints[i]]
			splits[split] = append(splits[split], source)
			if id := rows.Column("id").Texts[i]; id != source.id {
				t.Fatalf("the row %s is called %s", source.id, id)
			}
		}
		for name, part := range map[string][]specimen{"train": splits["train"], "test": splits["test"], "other": all[24:]} {
			l.write(name+".csv", preparedFile(splits["train"], part))
		}
		want := l.run(`
datasets:
  d: {use: table, path: train.csv, test: test.csv, target: y}
  set: {use: table, path: other.csv, target: y}` + boundOnData)
		l.wantTable(got.Table("d"), csvOf(want.Table("d")))
		for _, column := range []string{"train_loss", "test_loss", "u1", "u2"} {
			l.wantClose(column, last(got.Table("lpk"), column), last(want.Table("lpk"), column), 1e-8)
		}
	}
}

func TestResamplesAreReadAsTheRunsRowsAre(t *testing.T) {
	l, rows := newLab(t), specimens(20)
	l.write("raw.csv", rawFile(rows))
	l.write("prepared.csv", preparedFile(rows, rows))
	var bounds []float64
	for _, table := range []string{"raw.csv, " + rawRoles, "prepared.csv, target: y"} {
		result := l.run("datasets: {d: {use: table, path: "+table+"}}"+boundOnData,
			"bounds.lpk={use: loss_path_kernel, run: flow, resamples: 3}")
		bounds = append(bounds, last(result.Table("lpk"), "u2"))
	}
	l.wantClose("u2", bounds[0], bounds[1], 1e-8)
}

const ridgeOnData = `
datasets: {d: {use: table, path: points.csv, test: points-test.csv, target: y, features: [x1, x2], gradients: [g1, g2]}}
models: {k: {use: gaussian, length: 2}}
solvers: {fit: {use: kernel_ridge, model: k, data: d, lambda: 1e-3, predictions: true}}
`

// Other units for a feature change nothing under normalize but the units of its derivatives.
func TestGradientsFollowTheChainRule(t *testing.T) {
	l := newLab(t)
	fit := func(unit float64) *runner.Result {
		text := []byte("x1,x2,y,g1,g2\n")
		for i := range 12 {
			a, b := math.Sin(float64(i)), math.Cos(float64(i*i))
			text = fmt.Appendf(text, "%v,%v,%v,%v,1\n", unit*(a+5), b, a*a+b, 2*a/unit)
		}
		l.write("points.csv", text)
		l.write("points-test.csv", fmt.Appendf(nil, "x1,x2,y,g1,g2\n%v,0,0.25,%v,\n", unit*5.5, 1/unit))
		return l.run(ridgeOnData, "datasets.d.normalize=standard")
	}
	metres, millimetres := fit(1), fit(1000)
	for table, factors := range map[string]map[string]float64{
		"fit":             {"rmse": 1, "rkhs_norm": 1, "gradient_rmse": 1000},
		"fit.predictions": {"prediction": 1, "gradient_1": 1000, "gradient_2": 1},
	} {
		for column, factor := range factors {
			l.wantClose(column, factor*last(millimetres.Table(table), column), last(metres.Table(table), column), 1e-8)
		}
	}
	l.wantClose("the derivative", last(metres.Table("fit.predictions"), "gradient_1"), 1, 0.2)
}

func TestPartialGradients(t *testing.T) {
	l := newLab(t)
	// One row with f = 0 and ∂f/∂x₂ = 3, at λ = 1 and length 1, gives the norm 3/(1 + λ).
	l.write("one.csv", []byte("x1,x2,y,g1,g2\n0,0,0,,3\n"))
	one := []string{"datasets.d.path=one.csv", "datasets.d.test=null", "models.k.length=1", "solvers.fit.lambda=1"}
	l.wantClose("the norm", last(l.run(ridgeOnData, one...).Table("fit"), "rkhs_norm"), 1.5, 1e-12)
	// y = x1² + x2, so the derivative in x2, which is 1, follows from the values if it is not taken for zero.
	partial := l.run(ridgeOnData, "datasets.d.gradients={x1: g1}", "solvers.fit.lambda=1e-7")
	l.wantClose("the derivative in x2", last(partial.Table("fit.predictions"), "gradient_2"), 1, 0.02)
	l.refuses("not among the features", ridgeOnData, "datasets.d.gradients={trio: g1}")
	l.refuses("write {feature: column}", ridgeOnData, "datasets.d.gradients=g1")
}

func TestMissingRowsAndGroupedClasses(t *testing.T) {
	l := newLab(t)
	l.write("d.csv", []byte("name,x,digit\n007,1,0\n1.10,,1\nc,3,\nd,4,2\ne,5,3.0\nf,6,9\n"))
	const text = `
datasets:
  all: {use: table, path: d.csv, label: digit, id: name, missing: drop, classes: [[3, 2], 0]}
  part: {use: sample, from: all, label_noise: 1, seed: 1}
`
	rows := l.run(text).Table("part.rows")
	classes := map[string]string{}
	for i, id := range rows.Column("id").Texts {
		classes[id] = fmt.Sprint(rows.Column("source_row").Ints[i], " ", rows.Column("clean_label").Texts[i])
	}
	if got := fmt.Sprint(classes); got != "map[007:0 0 d:1 2+3 e:2 2+3]" {
		t.Errorf("got %s", got)
	}
	if slices.Equal(rows.Column("label").Texts, rows.Column("clean_label").Texts) {
		t.Error("the noise does not show")
	}
	l.refuses(`row 4, column "digit"`, text, "datasets.all.missing=mean")
	l.refuses(`has the label "7"`, text, "datasets.all.classes=[0, 2, 7]")
	l.refuses(`did you mean "name"`, text, "datasets.all.id=nam")
	l.refuses("used twice", text, "datasets.all.ignore=NAME")
	l.refuses("numbered from 0 to 1", text, "datasets.part.folds=2", "datasets.part.fold=2")
	l.refuses("cannot cut 3 rows", text, "datasets.part.folds=4", "datasets.part.fold=0")
}

func TestCopiesOfARowStayInOneFold(t *testing.T) {
	rows := newLab(t).run(`
datasets:
  all: {use: function, name: booth, n: 6}
  copies: {use: sample, from: all, n: 60, replace: true}
  fold: {use: sample, from: copies, folds: 3, fold: 1}
`).Tables()
	copies, fold, splits := rows["copies.rows.parquet"], rows["fold.rows.parquet"], map[int64]string{}
	for i, split := range fold.Column("split").Texts {
		original := copies.Column("source_row").Ints[fold.Column("source_row").Ints[i]]
		if other, seen := splits[original]; seen && other != split {
			t.Fatalf("row %d is in both splits", original)
		}
		splits[original] = split
	}
}

func TestATestFileKeepsNamesThatDifferInCaseApart(t *testing.T) {
	l := newLab(t)
	l.write("d.csv", []byte("alpha,y,Y\n0,0.2,7\n2,0.4,8\n"))
	l.write("test.csv", []byte("alpha,Y\n1,7.5\n"))
	l.refuses(`test.csv: there is no column "y"`, "datasets: {d: {use: table, path: d.csv, test: test.csv, target: y, "+
		"features: alpha}}")
}

func TestACommandsTextStaysAsWritten(t *testing.T) {
	if _, absent := exec.LookPath("python3"); absent != nil {
		t.Skip("it needs python3")
	}
	l, want := newLab(t), []string{"first", "007", "1.10", "1e3", "# 5", "NA", "a;b", "12345678901234567891"}
	l.write("v.csv", []byte("v\n"+strings.Join(want, "\n")))
	l.write("give.py", []byte(`import json, shutil, sys; shutil.copy("v.csv", json.load(sys.stdin)["output"])`))
	got := l.run("analyses: {a: {use: command, run_with: [python3, give.py], columns: {v: " +
		"string}}}").Table("a").Column("v").Texts
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// A key holds the code of all that a stage imports.
// So if the same rows give the same value, a reader's change retrains nothing.
func TestTheSameRowsRetrainNothing(t *testing.T) {
	var visit func(folder string)
	visit = func(folder string) {
		for _, imported := range must(build.ImportDir(folder, 0)).Imports {
			_, below, ours := strings.Cut(imported, "boundlab/stages/")
			if below == "internal/datasets" || below == "internal/sheet" {
				t.Errorf("%s imports %s", folder, below)
			} else if ours {
				visit(below)
			}
		}
	}
	visit("internal/bound")
	l := newLab(t)
	l.run(network)
	l.write("points.csv", []byte("# again\n"+strings.ReplaceAll(string(must(os.ReadFile(l.dir+"/points.csv"))), ",", " ")))
	if ran := l.run(network).Ran; ran != 1 {
		t.Errorf("%d jobs ran, want only the table", ran)
	}
}

func TestALargeSampleListsItsRows(t *testing.T) {
	const text = "datasets: {all: {use: function, name: booth, n: 300001, n_test: 0}, part: {use: sample, from: all, " +
		"n: 5}}"
	rows := newLab(t).run(text).Table("part.rows").Column("source_row").Ints
	if distinct := slices.Compact(slices.Sorted(slices.Values(rows))); len(rows) != 300001 || len(distinct) != len(rows) {
		t.Errorf("it lists %d rows, of which %d differ", len(rows), len(distinct))
	}
}

func TestInfluenceNamesRowsByTheirIDs(t *testing.T) {
	l := newLab(t)
	l.write("raw.csv", rawFile(specimens(20)))
	result := l.run("datasets: {all: {use: table, path: raw.csv, "+rawRoles+"}, d: {use: sample, from: all, n: "+
		"12}}"+boundOnData,
		"bounds.lpk={use: loss_path_kernel, run: flow, resamples: 1}",
		"analyses.machine={use: kernel_machine, run: flow, rows: 3}")
	rows, ids := result.Table("d.rows"), map[string][]string{}
	for i, split := range rows.Column("split").Texts {
		ids[split] = append(ids[split], fmt.Sprintf("%03d", rows.Column("source_row").Ints[i]))
	}
	influence := result.Table("machine.influence")
	if influence.Len() != 6*12 {
		t.Fatalf("it has %d rows", influence.Len())
	}
	for i, split := range influence.Column("split").Texts {
		got := [2]string{influence.Column("id").Texts[i], influence.Column("train_id").Texts[i]}
		want := [2]string{ids[split][influence.Column("row").Ints[i]], ids["train"][influence.Column("train_row").Ints[i]]}
		if got != want {
			t.Fatalf("row %d names %q, want %q", i, got, want)
		}
	}
	unnamed := l.run(network + "analyses: {machine: {use: kernel_machine, run: flow}}").Table("machine.influence")
	if slices.Contains(unnamed.Column("id").Null, false) || slices.Contains(unnamed.Column("train_id").Null, false) {
		t.Error("rows without an id have one")
	}
}

func TestSobolevTakesItsLimitFromTheObservedDerivatives(t *testing.T) {
	l := newLab(t)
	l.write("d.csv", []byte("a,b,y,da\n0,0,1,0.5\n1,0,2,\n0,1,0,-3\n1,1,1,2\n"))
	const text = `
datasets: {d: {use: table, path: d.csv, target: y, gradients: {a: da}}}
models: {k: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: k, data: d, lambda: 0.01, beta: 1}}
bounds: {s: {use: sobolev, run: fit}}`
	bound := func(overrides ...string) float64 { return last(l.run(text, overrides...).Table("s"), "bound") }
	l.wantClose("the bound", bound(), bound("bounds.s.gradient_limit=3"), 1e-15)
	if !(bound("bounds.s.gradient_limit=2") < bound()) {
		t.Error("the bound does not depend on the limit")
	}
}
