package stages_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages/internal/numeric/certificate"
	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

const certified = `
datasets: {rows: {use: table, path: rows.csv, test: test.csv, label: y}}
models: {net: {use: mlp, hidden: [3], activation: tanh, bias: true}}
bounds: {sure: {use: pac_bayes, model: net, data: rows, epochs: 600}}
`

// newCertificateLab writes the files of certified. The input numbered by a row's class is the larger.
func newCertificateLab(t *testing.T, classes int) (lab, []oracle.Row) {
	l, rng := newLab(t), rand.New(rand.NewPCG(1, 1))
	rows := normalRows(rng, 230, 4, func(row *oracle.Row) {
		row.Y = float64(rng.IntN(classes))
		row.X[int(row.Y)] += 3
	})
	l.writeRows("rows.csv", rows[:200])
	l.writeRows("test.csv", rows[200:])
	return l, rows[:200]
}

// runToFolder also writes the results, where stateDict finds them.
func (l lab) runToFolder(text string, overrides ...string) *runner.Result {
	options := runner.Options{Cache: filepath.Join(l.dir, "cache"), Out: filepath.Join(l.dir, "out")}
	result := must(runner.Run(l.Context(), must(l.parse(text, overrides...)), options))
	if result.Failed > 0 {
		l.Fatalf("%+v", result.Failures())
	}
	return result
}

// A stateDict is a safetensors file of the output folder.
type stateDict model.StateDict

func (l lab) stateDict(name string) stateDict {
	part := must(registry.Measure(filepath.Join(l.dir, "out", name)))
	return stateDict(must(model.ReadStateDict(registry.File{Parts: []registry.Part{part}})))
}

// list joins the layers' weights and any biases, as the oracle lists them.
func (s stateDict) list(layers []string, suffix string) (values []float64) {
	for _, layer := range layers {
		values = slices.Concat(values, s[layer+".weight"+suffix].Values, s[layer+".bias"+suffix].Values)
	}
	return values
}

// draw returns the weights of whole networks from a posterior.
func (s stateDict) draw(rng *rand.Rand, layers []string, count int) (networks [][]float64) {
	mean, std := s.list(layers, ".mean"), s.list(layers, ".std")
	for range count {
		weights := make([]float64, len(mean))
		for i := range weights {
			weights[i] = mean[i] + std[i]*rng.NormFloat64()
		}
		networks = append(networks, weights)
	}
	return networks
}

func predict(net oracle.MLP, weights, x []float64) float64 {
	outputs := net.Forward(weights, x).Outputs
	if len(outputs) == 1 {
		outputs = []float64{0, outputs[0]}
	}
	return float64(floats.MaxIdx(outputs))
}

func TestACertificateFollowsFromItsFile(t *testing.T) {
	cases := []struct {
		model, activation string
		layers            []string
		widths            []int
		bias              bool
	}{
		{"use: mlp, hidden: [], parameterization: standard", "", []string{"layers.0"}, []int{4, 1}, false},
		{"use: mlp, hidden: [3], activation: tanh, bias: true", "tanh",
			[]string{"layers.0", "layers.1"}, []int{4, 3, 3}, true},
		{"use: network, layers: [flatten, {dense: 3}, gelu, {dense: 2}, gelu, dense]", "gelu",
			[]string{"1", "3", "5"}, []int{4, 3, 2, 1}, true},
	}
	if testing.Short() {
		cases = cases[:1]
	}
	for _, c := range cases {
		l, rows := newCertificateLab(t, max(2, c.widths[len(c.widths)-1]))
		table := l.runToFolder(certified, "models.net={"+c.model+"}", "datasets.rows.shape=[2, 1, 2]").Table("sure")
		file := l.stateDict("sure.safetensors")

		kl := 0.0
		mean, std := file.list(c.layers, ".mean"), file.list(c.layers, ".std")
		priorMean, priorStd := file.list(c.layers, ".prior_mean"), file.list(c.layers, ".prior_std")
		for i, s := range priorStd {
			shift := mean[i] - priorMean[i]
			kl += math.Log(s/std[i]) + (std[i]*std[i]+shift*shift)/(2*s*s) - 0.5
		}
		l.wantClose("kl", last(table, "kl"), kl, 1e-10)
		for k, layer := range c.layers {
			deviations := slices.Compact(file.list([]string{layer}, ".prior_std"))
			point := 4 * math.Log(deviations[0]/math.Sqrt(2/float64(c.widths[k])))
			if len(deviations) > 1 || math.Abs(point-math.Round(point)) > 1e-9 || point < -15.5 || point > 16.5 {
				t.Errorf("the prior's deviations %v are not one point of the grid", deviations)
			}
		}

		const delta, networks = 0.035, 40_000
		n, sampled := float64(len(rows)), last(table, "sampled_error")
		onRows := certificate.KLInverse(sampled, math.Log(7/(2*delta))/last(table, "draws"))
		cost := kl + float64(len(c.layers))*math.Log(32) + math.Log(2*math.Sqrt(n)*7/(5*delta))
		l.wantClose("error_bound", last(table, "error_bound"), certificate.KLInverse(onRows, cost/n), 1e-10)

		net := oracle.MLP{Widths: c.widths, Activation: oracle.Activation{Name: c.activation}, Bias: c.bias}
		wrong := 0.0
		for i, weights := range file.draw(rand.New(rand.NewPCG(2, 2)), c.layers, networks) {
			if row := rows[i%len(rows)]; predict(net, weights, row.X) != row.Y {
				wrong++
			}
		}
		if math.Abs(wrong/networks-sampled) > 4*math.Sqrt(sampled/networks) || last(table, "error_bound") > 0.5 {
			t.Errorf("%s: whole networks have the error %v, beside\n%s", c.model, wrong/networks, csvOf(table))
		}
	}
}

func TestThePriorIsTheModelAndTheTestRowsAreUnused(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes two certificates")
	}
	l, _ := newCertificateLab(t, 2)
	tested := l.runToFolder(certified).Table("sure")
	want := drawn(oracle.MLP{Widths: []int{4, 3, 1}, NTK: true, Bias: true}, 0)
	floats.Scale(1/math.Sqrt(4), want[:12])
	floats.Scale(1/math.Sqrt(3), want[15:18])
	got := l.stateDict("sure.safetensors").list([]string{"layers.0", "layers.1"}, ".prior_mean")
	if !floats.EqualApprox(got, want, 1e-15) {
		t.Errorf("the prior's means are %v, want %v", got, want)
	}
	untested := l.run(certified, "datasets.rows.test=null").Table("sure")
	l.wantClose("error_bound without test rows", last(untested, "error_bound"), last(tested, "error_bound"), 0)
	if untested.Column("test_error").Value(0) != nil || last(tested, "test_error") > 0.2 {
		t.Errorf("got\n%s%s", csvOf(tested), csvOf(untested))
	}
}

func TestPACBayesRefusesWhatWouldVoidIt(t *testing.T) {
	l, rows := newCertificateLab(t, 2)
	l.writeLaterWeights()
	l.write("model.py", nil)
	const all = "datasets.all={use: table, path: rows.csv, label: y}"
	const images = "datasets.rows={use: mnist, path: mnist}"
	layers := func(list string) string { return "models.net={use: network, layers: [" + list + "]}" }
	for message, ways := range map[string][][]string{
		"with replacement": {
			{all, "datasets.rows={use: sample, from: all, n: 5, replace: true}"},
			{all, "datasets.some={use: sample, from: all, replace: true}", "datasets.rows={use: sample, from: some}"},
		},
		"learns from its rows": {
			{"datasets.rows.normalize=standard"}, {"datasets.rows.missing=mean"}, {"datasets.rows.categorical=[x0]"},
			{images, "datasets.rows.normalize=standard"},
			{all, "datasets.all.normalize=standard", "datasets.rows={use: sample, from: all, folds: 2, fold: 0}"},
		},
		"counts errors in classes": {{"datasets.rows={use: function, name: booth}"}},
		"nothing to predict":       {{"datasets.rows={use: table, path: rows.csv}"}},
		"may have seen the rows": {
			{"models.net.weights=later.safetensors", "models.net.parameterization=ntk"},
			{layers("dense"), "models.net.weights=later.safetensors"},
		},
		"needs only dense layers": {
			{layers("{dense: 3}, batch_norm, dense")}, {layers("layer_norm, dense")},
			{layers("{residual: [{dense: 4}]}, dense")}, {layers("tanh, dense")}, {layers("dense, relu")},
			{images, layers("{conv: 2, size: 3}, flatten, dense")}, {images, layers("{avg_pool: 2}, flatten, dense")},
			{images, "models.net={use: nas_bench_201, draw: 1}"},
			{"models.net={use: torch, file: model.py, build: Net}"},
		},
		"put flatten before it": {{"datasets.rows.shape=[1, 2, 2]", layers("dense")}},
	} {
		for _, overrides := range ways {
			if _, err := l.parse(certified, overrides...); err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%v: check says %v, want %q", overrides, err, message)
			}
		}
	}
	l.refuses("the loss needs [1]", certified, layers("{dense: 2}"))
	l.writeRows("one.csv", slices.DeleteFunc(rows, func(row oracle.Row) bool { return row.Y == 0 }))
	l.refuses("only one class", certified, "datasets.rows={use: table, path: one.csv, label: y}")
}

// A plugin may tell check nothing, so the job must refuse by itself.
func TestPACBayesRefusesAsItRunsToo(t *testing.T) {
	l, _ := newCertificateLab(t, 2)
	for message, override := range map[string]string{
		"learns from its rows":    "datasets.rows.normalize=standard",
		"with replacement":        "datasets.rows={use: sample, from: all, n: 5, replace: true}",
		"needs only dense layers": "models.net={use: network, layers: [layer_norm, dense]}",
		"may have seen the rows":  "models.net={use: mlp, hidden: [], parameterization: ntk, weights: w.safetensors}",
	} {
		line := model.Blueprint{Tensors: []nn.Tensor{{Name: "layers.0.weight", Shape: []int{1, 4}}}}
		l.write("w.safetensors", line.Safetensors(make([]float64, 4), true))
		unchecked := slices.Clone(kinds)
		for i, kind := range unchecked {
			if kind.Name == "pac_bayes" {
				blind := *kind
				blind.Check = nil
				unchecked[i] = &blind
			}
		}
		all := "datasets.all={use: table, path: rows.csv, label: y}"
		e := must(spec.Parse(filepath.Join(l.dir, "test.yaml"), "version: 1\n"+certified, unchecked, all, override))
		result := must(runner.Compute(t.Context(), e, runner.Options{Cache: filepath.Join(l.dir, "cache")}))
		if !strings.Contains(fmt.Sprintf("%+v", result.Failures()), message) || result.Failed != 1 {
			t.Errorf("%s: got %+v", override, result.Failures())
		}
	}
}

func TestHoldoutRefusesImagesThatWereScaledTogether(t *testing.T) {
	l := newLab(t)
	const text = `
datasets:
  images: {use: mnist, path: mnist, classes: [1, 7], normalize: standard}
  rows: {use: sample, from: images}
models: {net: {use: mlp, hidden: []}}
solvers: {run: {use: gradient_descent, model: net, data: rows, loss: logistic, rate: 1, steps: 1}}
bounds: {held: {use: holdout, run: run}}`
	l.run(text)
	fold := []string{"datasets.rows.folds=2", "datasets.rows.fold=0"}
	l.refuses("set normalize: unit", text, fold...)
	l.run(text, append(fold, "datasets.images.normalize=unit")...)
	l.refuses("normalizes over its batch", text, "models.net={use: nas_bench_201, draw: 1, cells: 1, channels: 2}")
}

var problems = flag.Int("problems", 20, "problems on which to count how often each guarantee fails")

// A population is finitely many points, each with its chance of the second class. So a network's error is a sum.
type population struct {
	points  [][]float64
	chances []float64
}

// newPopulation has classes that follow the first input, from sharply to not at all, and other inputs to overfit.
func newPopulation(rng *rand.Rand, width int) (p population) {
	sharpness := []float64{0, 2, 8, 50}[rng.IntN(4)]
	for _, row := range normalRows(rng, 100, width, nil) {
		p.points = append(p.points, row.X)
		p.chances = append(p.chances, 1/(1+math.Exp(-sharpness*row.X[0])))
	}
	return p
}

func (p population) sample(rng *rand.Rand, n int) (rows []oracle.Row) {
	for range n {
		at := rng.IntN(len(p.points))
		rows = append(rows, oracle.Row{X: p.points[at], Y: math.Floor(p.chances[at] + rng.Float64())})
	}
	return rows
}

func (p population) errorOf(net oracle.MLP, networks ...[]float64) (sum float64) {
	for _, weights := range networks {
		for at, x := range p.points {
			sum += math.Abs(predict(net, weights, x) - p.chances[at])
		}
	}
	return sum / float64(len(networks)*len(p.points))
}

// The delta is large, so that a bound which is too low would show in few problems.
func TestGuaranteesFailNoMoreOftenThanDelta(t *testing.T) {
	const delta, text = 0.2, `
datasets: {rows: {use: table, path: rows.csv, test: test.csv, label: y}}
models: {net: {use: mlp, hidden: %v, activation: tanh, parameterization: standard, bias: true, seed: %d}}
solvers:
  run: {use: gradient_descent, model: net, data: rows, loss: logistic, rate: 0.5, steps: 40, checkpoints: 2,
    save_weights: true}
bounds:
  held: {use: holdout, run: run, delta: %v}
  sure: {use: pac_bayes, model: net, data: rows, delta: %[3]v, epochs: 100, seed: %[2]d}`
	if testing.Short() {
		t.Skip("it takes many certificates")
	}
	var heldFails, sureFails, overfitted, informative int
	for seed := range *problems {
		l, rng := lab{t, t.TempDir()}, rand.New(rand.NewPCG(uint64(seed), 4))
		hidden, layers := []int{}, []string{"layers.0"}
		if seed%2 == 1 {
			hidden, layers = []int{3}, append(layers, "layers.1")
		}
		width := 2 + rng.IntN(20)
		net := oracle.MLP{Widths: slices.Concat([]int{width}, hidden, []int{1}), Bias: true}
		net.Activation.Name = "tanh"
		p := newPopulation(rng, width)
		l.writeRows("rows.csv", p.sample(rng, 30+rng.IntN(220)))
		l.writeRows("test.csv", p.sample(rng, 30+rng.IntN(220)))
		result := l.runToFolder(fmt.Sprintf(text, hidden, seed, delta))

		if holdoutFails(l, result.Table("run"), result.Table("held"), func(weights stateDict) float64 {
			return p.errorOf(net, weights.list(layers, ""))
		}) {
			heldFails++
		}
		sure := result.Table("sure")
		truth := p.errorOf(net, l.stateDict("sure.safetensors").draw(rng, layers, 300)...)
		if truth > last(sure, "error_bound") {
			sureFails++
		}
		if truth > last(sure, "sampled_error") {
			overfitted++
		}
		if last(sure, "error_bound") < 0.5 {
			informative++
		}
	}
	t.Logf("of %d problems, holdout fails on %d, and pac_bayes on %d", *problems, heldFails, sureFails)
	t.Logf("its sampled error is below the truth on %d, and its bound below ½ on %d", overfitted, informative)
	allowed := int(delta * float64(*problems))
	if heldFails > allowed || sureFails > allowed {
		t.Errorf("delta allows %d failures", allowed)
	}
	if overfitted <= allowed || informative <= allowed {
		t.Error("these problems could not show a wrong certificate")
	}
}

// holdoutFails reports whether the true error is above the bound at some checkpoint.
func holdoutFails(l lab, run, held *results.Table, trueError func(stateDict) float64) bool {
	for row := range held.Len() {
		weights := l.stateDict(run.Column("weights").String(1 + row))
		if trueError(weights) > held.Column("error_bound").Number(row) {
			return true
		}
	}
	return false
}
