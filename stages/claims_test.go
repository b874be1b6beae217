package stages_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

func TestNoBoundTakesASampleLargerThanItsSource(t *testing.T) {
	l := newLab(t)
	larger := []string{
		"datasets.all={use: table, path: points.csv, label: kind, features: [x1, x2]}",
		"datasets.many={use: sample, from: all, n: 50, replace: true}",
		"datasets.points={use: sample, from: many, n: 30}",
		"datasets.few={use: function, name: booth, n: 20}",
		"datasets.curve={use: sample, from: few, n: 30, replace: true}",
	}
	l.run(surroundings, larger...) // training on it is fine
	for _, kind := range kinds.In(registry.Bounds) {
		if kind.Name == "pac_bayes" {
			l.refuses("drawn with replacement", surroundings, append(larger, exampleOf(kind))...)
		} else if kind.Name != "command" && kind.Name != "zero_cost" { // which takes no data
			l.refuses("30 rows are drawn from only 20", surroundings, append(larger, exampleOf(kind))...)
		}
	}
	_, err := l.parse(network+"bounds: {b: {use: gene, run: flow}}", "solvers.flow.loss=squared", larger[3],
		"datasets.points={use: sample, from: few, n: 21, replace: true}")
	if err == nil {
		t.Error("check knows both sizes, and passed them")
	}
}

func TestEveryBuiltInBoundDeclaresItsStanding(t *testing.T) {
	scores := []string{"command", "gene", "measures", "sharpness", "zero_cost"}
	guarantees := []string{"holdout", "pac_bayes"}
	for _, kind := range kinds.In(registry.Bounds) {
		isScore, isGuarantee := kind.Standing == registry.Score, kind.Standing == registry.Guarantee
		if isScore != slices.Contains(scores, kind.Name) || isGuarantee != slices.Contains(guarantees, kind.Name) {
			t.Errorf("%s is %s", kind.Name, kind.Standing.Claim())
		}
	}
}

const pretrained = `
datasets: {rows: {use: table, path: train.csv, test: test.csv, label: y}}
models: {net: {use: mlp, hidden: [], weights: w.safetensors, parameterization: standard}}
solvers: {flow: {use: gradient_flow, model: net, data: rows, loss: sigmoid, time: 1, checkpoints: 1}}
bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: 2}}`

func TestGivenWeights(t *testing.T) {
	l := newLab(t)
	rows := normalRows(rand.New(rand.NewPCG(1, 1)), 260, 100, nil)
	l.writeRows("train.csv", rows[:60])
	l.writeRows("test.csv", rows[60:])
	save := func(weights []float64) {
		l.write("w.safetensors", model.Blueprint{Tensors: []nn.Tensor{{Name: "layers.0.weight",
			Shape: []int{1, 100}}}}.Safetensors(weights, true))
	}
	save(normalRows(rand.New(rand.NewPCG(2, 2)), 1, 100, nil)[0].X)
	l.run(pretrained)
	l.refuses("parameterization: standard uses them as they are",
		strings.Replace(pretrained, ", parameterization: standard", "", 1))

	fitted := make([]float64, 100) // Hebb's rule, which fits nine in ten of the training rows
	for _, row := range rows[:60] {
		for j, x := range row.X {
			fitted[j] += (2*row.Y - 1) * x
		}
	}
	save(fitted)
	l.refuses("weights have seen the training rows", pretrained)
	l.run(pretrained, "datasets.rows.test=null")
	if caution := kinds.Find(registry.Bounds, "loss_path_kernel").Caution(); !strings.Contains(caution,
		"must not have seen") {
		t.Errorf("the report does not state the assumption: %s", caution)
	}
}

func TestNoTestRowEntersABound(t *testing.T) {
	l := newLab(t)
	table := l.run(`
sweep: {n_test: [0, 3000]}
datasets: {curve: {use: function, name: ackley, n: 12, n_test: $n_test}}
models: {net: {use: mlp, hidden: [8]}}
solvers: {flow: {use: gradient_flow, model: net, data: curve, loss: squared, time: 1, checkpoints: 1}}
bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: 2}}`).Table("lpk")
	l.wantClose("gap_bound with test rows", last(table, "gap_bound"), table.Column("gap_bound").Number(0), 0)
	if holds := table.Column("holds"); holds.Value(0) != nil || holds.Value(1) != true {
		t.Errorf("holds is wrong in\n%s", csvOf(table))
	}
}

func TestTheProbeOfASortedFile(t *testing.T) {
	l := newLab(t)
	rows := normalRows(rand.New(rand.NewPCG(3, 3)), 1000, 5, func(row *oracle.Row) {
		for j := range row.X {
			row.X[j]++
		}
	})
	l.writeRows("mixed.csv", rows)
	slices.SortStableFunc(rows, func(a, b oracle.Row) int { return cmp.Compare(a.Y, b.Y) })
	l.writeRows("sorted.csv", rows)
	scores := l.run(`
sweep: {order: [mixed, sorted], seed: [0, 1]}
datasets: {rows: {use: table, path: "${order}.csv", label: y}}
models: {net: {use: mlp, hidden: [20]}}
solvers: {flow: {use: gradient_flow, model: net, data: rows, loss: logistic, time: 30, checkpoints: 1}}
bounds: {score: {use: gene, run: flow, estimator: probe, probe: 400, seed: $seed}}`).Table("score").Column("u_sgd").Floats
	if slices.Max(scores) > 2*slices.Min(scores) || scores[0] == scores[1] {
		t.Errorf("u_sgd is %v", scores)
	}
}

func TestADescentThatBlowsUp(t *testing.T) {
	l := newLab(t)
	const text = `
datasets: {curve: {use: function, name: ackley}}
models: {net: {use: mlp, hidden: []}}
solvers: {descent: {use: gradient_descent, model: net, data: curve, loss: squared, rate: 30, steps: 10}}`
	l.refuses("diverged at t = 300: lower rate", text)

	// The first row's step is far too long, and the second row's puts the weight right.
	l.write("two.csv", []byte("x,y\n30,0\n0.25,0\n"))
	spike := l.run(text, "datasets.curve={use: table, path: two.csv, target: y}",
		"solvers.descent={use: gradient_descent, model: net, data: curve, loss: squared, rate: 16, steps: 2, batch_size: "+
			"1, batches: in_order}")
	if losses := spike.Table("descent").Column("train_loss").Floats; losses[1] < 1e6*losses[0] ||
		math.Abs(losses[2]) > losses[0] {
		t.Errorf("the losses are %v", losses)
	}
}
