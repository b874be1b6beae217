package stages_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/stages/numeric/data"
)

func TestResampleCountsNest(t *testing.T) {
	l := newLab(t)
	for _, solver := range []string{
		"solvers.flow.time=4", "solvers.flow={use: stochastic_gradient_flow, model: net, data: points, loss: logistic, " +
			"time: 4, batch_size: 5}",
	} {
		result := l.run(network+`bounds:
  both: {use: loss_path_kernel, run: flow, resamples: [5, 2]}
  two: {use: loss_path_kernel, run: flow, resamples: 2}
  five: {use: loss_path_kernel, run: flow, resamples: 5}`, solver)
		separate := result.Table("two")
		separate.Extend(result.Table("five"))
		l.wantTable(result.Table("both"), csvOf(separate))
	}
}

func TestTermsAgree(t *testing.T) {
	l := newLab(t)
	result := l.run(network + `bounds:
  all: {use: loss_path_kernel, run: flow, resamples: 3}
  cheap: {use: loss_path_kernel, run: flow, resamples: 3, terms: [u2]}
  diagonal: {use: loss_path_kernel, run: flow, resamples: 3, terms: [trace]}
  own: {use: loss_path_kernel, run: flow, sets: [points], terms: [u1, trace]}
  norms: {use: norm_constrained, run: flow}
analyses:
  machine: {use: kernel_machine, run: flow, rows: 2, matrix: true}`)
	all, cheap, own, kernel := result.Table("all"), result.Table("cheap"), result.Table("own"),
		result.Table("machine.kernel").Column("kernel")
	l.wantClose("u2 alone", last(cheap, "rademacher"), last(all, "u2"), 0)
	if !math.IsNaN(last(cheap, "u1")) {
		t.Error("u1 has a value without its term")
	}
	l.wantClose("the trace alone", last(result.Table("diagonal"), "trace"), last(all, "trace"), 1e-9)
	l.wantClose("entry", last(own, "entry"), kernel.Number(1), 1e-9)
	trace, mean := 0.0, 0.0
	for at, k := range kernel.Floats {
		if mean += k / 400; at%21 == 0 {
			trace += k
		}
	}
	l.wantClose("the matrix's trace", trace, last(own, "trace"), 1e-9)
	l.wantClose("the matrix's mean", math.Sqrt(mean), last(own, "b"), 1e-7)
	if bound := last(result.Table("norms"), "bound"); bound < trace {
		t.Errorf("Theorem 9 gives %g, below the trace %g", bound, trace)
	}
	influence := result.Table("machine.influence").Column("influence")
	for i := range 20 {
		l.wantClose("influence", influence.Number(20+i), kernel.Number(20+i)/20, 1e-5)
	}
}

func TestClosedForms(t *testing.T) {
	l := newLab(t)
	l.write("one.csv", []byte("x,kind\n3,a\n-4,b\n"))
	result := l.run(`
datasets:
  one: {use: table, path: one.csv, label: kind}
models:
  line: {use: mlp, hidden: []}
solvers:
  flow: {use: gradient_flow, model: line, data: one, loss: sigmoid, time: 2}
bounds:
  norms: {use: norm_constrained, run: flow}
  stable: {use: stability, run: flow, lipschitz: 3, smoothness: 5, c: 7, delta: 0.1}`)
	l.wantClose("norm_constrained", last(result.Table("norms"), "bound"), 2*25./16, 1e-12)
	l.wantClose("stability", last(result.Table("stable"), "bound"), (36+420)*math.Sqrt(math.Log(40)), 1e-12)
}

func TestSmallStepsApproachTheFlow(t *testing.T) {
	l := newLab(t)
	result := l.run(network + `  descent: {use: gradient_descent, model: net, data: points, loss: logistic, rate: 0.002, time: 4, checkpoints: 4, precision: float64}
sweep: {solver: [flow, descent]}
bounds:
  lpk: {use: loss_path_kernel, run: $solver, resamples: 2}`)
	for _, name := range []string{"u1", "u2", "b", "spread", "train_loss"} {
		column := result.Table("lpk").Column(name)
		l.wantClose(name, column.Number(7), column.Number(3), 1e-3)
	}
}

func TestShortFlowsKeepTheirAccuracy(t *testing.T) {
	l := newLab(t)
	text := network + "bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: 2}}"
	single := l.run(text, "solvers.flow.time=1e-5", "solvers.flow.precision=float32", "solvers.flow.tolerance=null")
	l.wantClose("b", last(single.Table("lpk"), "b"), last(l.run(text, "solvers.flow.time=1e-5").Table("lpk"), "b"), 1e-4)
}

func TestRepeatedRowsInNTKBounds(t *testing.T) {
	l := newLab(t)
	bounds := func(rows string) (caoGu, arora float64) {
		l.write("rows.csv", []byte("x1,x2,kind\n1,0.2,a\n-0.3,1,b\n0.5,-2,a\n"+rows))
		result := l.run(network+"bounds: {cao_gu: {use: ntk_cao_gu, run: flow}, arora: {use: ntk_arora, run: flow}}",
			"datasets.points={use: table, path: rows.csv, label: kind}")
		return last(result.Table("cao_gu"), "bound"), last(result.Table("arora"), "bound")
	}
	caoGu, arora := bounds("")
	twiceCaoGu, twiceArora := bounds("1,0.2,a\n")
	l.wantClose("Cao-Gu", twiceCaoGu, caoGu*math.Sqrt(0.75), 1e-9)
	l.wantClose("Arora", twiceArora, arora*math.Sqrt(0.75), 1e-9)
	if caoGu, arora := bounds("1,0.2,b\n"); !math.IsNaN(caoGu) || !math.IsNaN(arora) {
		t.Errorf("conflicting labels gave %g and %g", caoGu, arora)
	}
}

func TestBrokenAssumptionsAreRefusedAtCheck(t *testing.T) {
	l := newLab(t)
	const descent = "solvers.flow={use: gradient_descent, model: net, data: points, loss: logistic, rate: 1, steps: 2, " +
		"momentum: 0.5}"
	for _, c := range []struct{ bound, override, message string }{
		{"ntk_arora", "datasets.points={use: mnist, path: mnist, classes: [1, 2, 3]}", "has 3 classes"},
		{"norm_constrained", "models.net.activation=softplus", "tanh or relu, and the model of flow uses softplus"},
		{"norm_constrained", "models.net.bias=true", "has biases"},
		{"infinite_width", "models.net.parameterization=standard", "parameterization: ntk"},
		{"infinite_width", "solvers.flow.loss=squared", "no bound"},
		{"infinite_width", descent, "momentum"},
		{"gene", "solvers.flow.checkpoints=[1, 9]", "after the end"},
		{"gene", "datasets.points={use: table, path: points.csv}", "nothing to predict"},
	} {
		overrides := []string{c.override}
		if c.bound == "ntk_arora" {
			overrides = append(overrides, "solvers.flow.loss=cross_entropy")
		}
		if _, err := l.parse(network+fmt.Sprintf("bounds: {b: {use: %s, run: flow}}", c.bound), overrides...); err == nil ||
			!strings.Contains(err.Error(), c.message) {
			t.Errorf("%s with %s: got %v, want %q", c.bound, c.override, err, c.message)
		}
	}
	l.refuses("has 3 classes", network+"bounds: {b: {use: ntk_arora, run: flow}}",
		"datasets.points.label=trio", "solvers.flow.loss=cross_entropy")
	if u1 := last(l.run(network+"bounds: {b: {use: loss_path_kernel, run: flow}}", descent).Table("b"),
		"u1"); !math.IsNaN(u1) {
		t.Errorf("u1 is %g with momentum", u1)
	}
}

func TestOverflowAndStiffness(t *testing.T) {
	l := newLab(t)
	l.refuses("diverged at t = ", network, "solvers.flow={use: gradient_descent, model: net, data: points, loss: "+
		"squared, rate: 1e4, steps: 500}")
	const regression = "datasets.points={use: table, path: rows.csv, target: y}"
	l.write("rows.csv", []byte("x,y\n1e25,1\n2,1e30\n"))
	l.refuses("standardize", network, regression, "solvers.flow.loss=squared",
		"solvers.flow.precision=float32", "models.net.hidden=[]")
	l.write("rows.csv", []byte("x,y\n1e200,1\n2,3\n"))
	l.refuses("diverged at t = 0", network, regression, "solvers.flow.loss=squared", "models.net.hidden=[]")
	l.write("rows.csv", []byte("x1,x2,y\n1e4,0,1\n0,0.01,5\n1,1,2\n"))
	l.refuses("limit of 100000 steps", network, regression, "solvers.flow.loss=squared", "models.net.hidden=[]")
}

func TestAJobThatCannotFitIsRefused(t *testing.T) {
	l := newLab(t)
	l.refuses("TB of memory, and", network, "models.net.hidden=[1e6, 1e6]")
	l.refuses("lower n, checkpoints", network+"bounds: {b: {use: loss_path_kernel, run: flow}}",
		"datasets.points={use: function, name: ackley, n: 3e5}", "solvers.flow.loss=squared",
		"solvers.flow.time=0.01", "solvers.flow.tolerance=0.01")
}

func TestCheckpointsMayShareNodes(t *testing.T) {
	l := newLab(t)
	text := network + "bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: 2}}"
	many, one := l.run(text, "solvers.flow.checkpoints=200").Table("lpk"),
		l.run(text, "solvers.flow.checkpoints=[1.3]").Table("lpk")
	for _, name := range []string{"b", "trace", "spread", "u2"} {
		l.wantClose(name, many.Column(name).Number(64), last(one, name), 1e-6)
	}
}

// The kernel has one row for a row that is drawn twice, and a trail spares a replay.
// A file of the same rows takes neither shortcut.
func TestRepeatedRowsCountTwice(t *testing.T) {
	l := newLab(t)
	const n = 170 // several strips and tiles
	row := func(i int) string {
		return fmt.Sprintf("%v,%v,%v\n", math.Sin(float64(i)), math.Cos(float64(i*i)), i%2)
	}
	files := map[string][]int{
		"all.csv": data.Range(0, n), "other.csv": data.Range(n, 2*n),
		"drawn.csv": data.WithReplacement(data.Random("sample", 0, 0), n, n),
	}
	for name, rows := range files {
		text := "x1,x2,kind\n"
		for _, i := range rows {
			text += row(i)
		}
		l.write(name, []byte(text))
	}
	text := network + "bounds: {lpk: {use: loss_path_kernel, run: flow, sets: [other]}}"
	const other = "datasets.other={use: table, path: other.csv, label: kind}"
	sampled := l.run(text, other, "datasets.all={use: table, path: all.csv, label: kind}",
		"datasets.points={use: sample, from: all, replace: true}")
	const spelled = "datasets.points={use: table, path: drawn.csv, label: kind}"
	l.run(network, spelled)
	replayed := l.run(text, other, spelled)
	for _, name := range []string{"b", "trace", "spread", "u2"} {
		l.wantClose(name, last(sampled.Table("lpk"), name), last(replayed.Table("lpk"), name), 1e-6)
	}
}

func TestDefaultToleranceHoldsOnAwkwardRuns(t *testing.T) {
	l := newLab(t)
	text := "x1,x2,kind\n"
	for i := range 200 { // nearly all rows are zero, and tell nothing of the kernel
		size := map[bool]float64{true: 3}[i%25 == 7]
		text += fmt.Sprintf("%v,%v,%v\n", size*math.Sin(float64(i)), size*math.Cos(float64(i*i)), i%2)
	}
	l.write("zeros.csv", []byte(text))
	text = network + "bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: 2}, gene: {use: gene, run: flow}}"
	for _, overrides := range [][]string{
		{"datasets.points={use: table, path: zeros.csv, label: kind}", "solvers.flow.time=500"},
		{"solvers.flow.checkpoints=[0.001, 0.01, 0.1, 1, 100]", "solvers.flow.time=100"},
	} {
		tight, usual := l.run(text, overrides...), l.run(text, append(overrides, "solvers.flow.tolerance=null")...)
		for table, names := range map[string][]string{"lpk": {"u1", "u2", "trace", "spread"}, "gene": {"u_sgd"}} {
			for _, name := range names {
				for row, want := range tight.Table(table).Column(name).Floats {
					l.wantClose(fmt.Sprint(overrides[0], ": ", name, " ", row),
						usual.Table(table).Column(name).Number(row), want, 1e-3)
				}
			}
		}
	}
}
