package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
)

const descent = `
datasets: {rows: {use: table, path: rows.csv, test: test.csv, label: y}, other: {use: table, path: other.csv, label: y}}
models: {net: {use: mlp, hidden: [5], activation: tanh, bias: true}}
solvers:
  run: {use: gradient_descent, model: net, data: rows, loss: logistic, rate: 0.5, steps: 12, checkpoints: 2, precision: float64}
bounds:
  lpk: {use: loss_path_kernel, run: run, sets: [other]}
  score: {use: gene, run: run}
`

// newDescentLab writes the files of descent, and returns its rows and its training as the oracle sees it.
func newDescentLab(t *testing.T) (l lab, rows, other []oracle.Row, training oracle.Training) {
	l = newLab(t)
	all := normalRows(rand.New(rand.NewPCG(1, 1)), 42, 3, func(row *oracle.Row) { row.X[0] += row.Y })
	l.writeRows("rows.csv", all[:12])
	l.writeRows("other.csv", all[12:24])
	l.writeRows("test.csv", all[24:])
	net := oracle.MLP{Widths: []int{3, 5, 1}, Activation: oracle.Activation{Name: "tanh"}, NTK: true, Bias: true}
	training = oracle.Training{
		Problem: oracle.Problem{Network: net, Loss: "logistic", Classes: 2},
		Start:   drawn(net, 0), Stride: 0.5, Checkpoints: []float64{3, 6},
	}
	return l, all[:12], all[12:24], training
}

func TestACosineWeighsEachStepByItsOwnRate(t *testing.T) {
	l, rows, other, training := newDescentLab(t)
	training.Cosine = true
	for _, batch := range []int{0, 5} {
		overrides := []string{"solvers.run.schedule=cosine"}
		if training.BatchSize = batch; batch > 0 {
			overrides = append(overrides, "solvers.run.batch_size=5", "solvers.run.batches=in_order")
		}
		result := l.run(descent, overrides...)
		family := [][]oracle.Stretch{must(training.Train(rows, rows)), must(training.Train(other, rows))}
		want := training.LossPathKernel(family, rows, 6)
		l.wantClose("t", last(result.Table("lpk"), "t"), 6, 0)
		l.wantClose("u1", last(result.Table("lpk"), "u1"), want.U1, 1e-9)
		l.wantClose("u2", last(result.Table("lpk"), "u2"), want.U2, 1e-9)
		l.wantClose("u_sgd", last(result.Table("score"), "u_sgd"), training.USGD(family[0], 12, 6), 1e-9)
	}
}

func TestAdamTakesThePapersSteps(t *testing.T) {
	l, rows, _, training := newDescentLab(t)
	w := slices.Clone(training.Start)
	m, v := make([]float64, len(w)), make([]float64, len(w))
	for step := 1.0; step <= 12; step++ {
		for i, g := range training.MeanGradient(w, rows) {
			m[i], v[i] = 0.8*m[i]+0.2*g, 0.9*v[i]+0.1*g*g
			w[i] -= 0.5 * (0.1*w[i] + m[i]/(1-math.Pow(0.8, step))/(math.Sqrt(v[i]/(1-math.Pow(0.9, step)))+1e-3))
		}
	}
	adam := []string{
		"solvers.run.use=adam", "solvers.run.betas=[0.8, 0.9]", "solvers.run.epsilon=1e-3", "solvers.run.weight_decay=0.1",
	}
	l.run(descent, append(adam, "bounds=null")...) // so that the bounds find the optimizer in the cache
	result := l.run(descent, adam...)
	l.wantClose("train_loss", last(result.Table("run"), "train_loss"), training.MeanLoss(w, rows), 1e-9)
	if lpk := result.Table("lpk"); !math.IsNaN(last(lpk, "u1")) || !(last(lpk, "u2") > 0) {
		t.Errorf("got\n%s", csvOf(lpk))
	}
}

func TestUntilLoss(t *testing.T) {
	l, _, _, _ := newDescentLab(t)
	batches := []string{"solvers.run.batch_size=5", "solvers.run.steps=60"} // three steps an epoch
	epochs := l.run(descent, append(batches, "solvers.run.checkpoints=20")...)
	losses := epochs.Table("run").Column("train_loss").Floats
	goal := losses[13] + 1e-9
	epoch := slices.IndexFunc(losses, func(loss float64) bool { return loss <= goal })
	stopped := l.run(descent, append(batches, fmt.Sprint("solvers.run.until_loss=", goal))...)
	run := stopped.Table("run")
	if epoch < 11 || !slices.Equal(run.Column("epoch").Floats, []float64{0, 10, float64(epoch)}) ||
		run.Column("outcome").String(0) != "trained" {
		t.Fatalf("want an end after epoch %d in\n%s", epoch, csvOf(run))
	}
	for _, name := range []string{"u1", "u2"} { // the resample takes as many steps
		l.wantClose(name, last(stopped.Table("lpk"), name), epochs.Table("lpk").Column(name).Number(epoch-1), 1e-12)
	}
	never := l.run(descent, append(batches, "solvers.run.until_loss=0")...)
	if score := never.Table("score"); score.Column("outcome").String(1) != "unconverged" ||
		!(last(score, "gene") > 0) || last(score, "t") != 30 {
		t.Errorf("got\n%s", csvOf(score))
	}
}

// Every step is saved, so the trapezoid rule between the checkpoints is the descent's own.
func TestSavedWeightsComeBackAsARun(t *testing.T) {
	l, _, _, _ := newDescentLab(t)
	text := descent + "  held: {use: holdout, run: run}\n  norm: {use: spectral_norm, run: run}\nanalyses: {machine: " +
		"{use: kernel_machine, run: run}}"
	e := must(l.parse(text, "solvers.run.checkpoints=12", "solvers.run.save_weights=true"))
	own := must(runner.Run(t.Context(), e, runner.Options{
		Cache: filepath.Join(l.dir, "cache"), Out: filepath.Join(l.dir, "out"),
	}))
	var files []string
	for _, path := range own.Table("run").Column("weights").Texts {
		files = append(files, fmt.Sprintf("%q", filepath.Join(l.dir, "out", path)))
	}
	trained := fmt.Sprintf("solvers.run={use: trained, model: net, data: rows, loss: logistic, precision: float64, "+
		"weights: [%s], times: %s}",
		strings.Join(files[1:], ", "), strings.ReplaceAll(fmt.Sprint(own.Table("score").Column("t").Floats), " ", ", "))
	start := []string{"models.net.weights=" + files[0], "models.net.parameterization=ntk"}
	back, startless := l.run(text, append(start, trained, "bounds.lpk=null")...), l.run(text, trained, "bounds.lpk=null")
	for table, column := range map[string]string{
		"run": "test_loss", "score": "u_sgd", "held": "error_bound", "norm": "bound", "machine": "kernel_machine",
	} {
		want, needsStart := last(own.Table(table), column), table == "score" || table == "machine"
		l.wantClose(column, last(back.Table(table), column), want, 1e-9)
		if got := last(startless.Table(table), column); needsStart != math.IsNaN(got) || math.Abs(got-want) > 1e-9 {
			t.Errorf("without the start, %s is %v, and with it %v", column, got, want)
		}
	}
	if back.Table("run").Len() != 13 || startless.Table("run").Len() != 12 ||
		startless.Table("run").Column("weights") != nil {
		t.Errorf("got\n%s", csvOf(startless.Table("run")))
	}
	l.refuses("training again on other rows, and run was trained elsewhere", text, trained)
	l.refuses("run has no times", text, trained, "bounds.lpk=null", "solvers.run.times=null")
	l.refuses("does not fit the model: extra: layers.0.bias, layers.1.bias; misshapen: layers.0.weight ([5 3], where",
		text, trained, "bounds.lpk=null", "models.net={use: mlp, hidden: [4]}")
}

func TestHoldout(t *testing.T) {
	l, _, _, _ := newDescentLab(t)
	const holdout = "bounds={held: {use: holdout, run: run, delta: 0.1}}"
	result := l.run(descent, holdout)
	held := result.Table("held")
	k, p, chance := last(held, "errors"), last(held, "error_bound"), 0.0
	for i, ways := 0.0, 1.0; i <= k; i, ways = i+1, ways*(18-i)/(i+1) {
		chance += ways * math.Pow(p, i) * math.Pow(1-p, 18-i)
	}
	l.wantClose("errors", k, 18*last(result.Table("run"), "test_error"), 1e-12)
	l.wantClose("the chance of so few errors at the bound", chance, 0.1/2, 1e-9)

	l.refuses("no test rows", descent, holdout, "datasets.rows.test=null")
	l.refuses("12 of its 12 test rows are among them", descent, holdout, "datasets.rows.test=rows.csv")
	_, more, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(l.dir, "other.csv")))), "\n")
	l.write("all.csv", append(must(os.ReadFile(filepath.Join(l.dir, "test.csv"))), more...))
	l.refuses("own training rows", descent, holdout, "datasets.rows.path=all.csv")
	l.refuses("drawn with replacement", descent, holdout, "datasets.all={use: table, path: all.csv, label: y}",
		"datasets.many={use: sample, from: all, replace: true, n: 30, n_test: 0}",
		"datasets.rows={use: sample, from: many, n: 3}")
	l.refuses("counts errors in classes", descent, holdout, "datasets.rows={use: function, name: ackley}",
		"solvers.run.loss=squared")
}

// The reference's table comes from declarations, and check from the parameters. At their examples, the two must agree.
func TestTheTableOfWhatFitsIsTrue(t *testing.T) {
	l := newLab(t)
	l.writeLaterWeights()
	for _, asker := range kinds.Where(func(k *registry.Kind) bool {
		return k.Asks != nil && k.Section != registry.Solvers
	}) {
		for _, giver := range kinds.Where(func(k *registry.Kind) bool { return k.Gives != nil && k.Name != "torch" }) {
			overrides := []string{"analyses=null", "solvers.flow=" + giver.ExampleStage()}
			if giver.Section == registry.Models {
				overrides = []string{
					"analyses=null", "models.net=" + giver.ExampleStage(), "models.cnn=" + giver.ExampleStage(),
					"datasets.points={use: mnist, path: mnist, classes: [1, 7]}",
					"solvers.flow={use: gradient_descent, model: net, data: points, loss: logistic, rate: 1, steps: 1}",
				}
			}
			_, err := l.parse(surroundings, append(overrides, exampleOf(asker))...)
			refused := err != nil && strings.Contains(err.Error(), "this needs")
			if err != nil && strings.Contains(err.Error(), "needs a flat input") {
				err = nil // The example of network is dense, and zero_cost's gives it images.
			}
			if fit := kinds.Fit(asker, giver); fit == "yes" && err != nil || fit == "no" && !refused {
				t.Errorf("the table says %q of %s with %s, and check says %v", fit, asker.Name, giver.Name, err)
			}
		}
	}
}
