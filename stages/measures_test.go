package stages_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// A taughtNet is an mlp's random start and checkpoint. The checkpoint labels the rows, so its margins are positive.
type taughtNet struct {
	oracle.MLP
	start, weights []float64
	rows           []oracle.Row
}

// teach writes rows.csv, start.safetensors and end.safetensors.
func (l lab) teach(m oracle.MLP, n, seed int) taughtNet {
	var b model.Blueprint
	for layer, in := range m.Widths[:len(m.Widths)-1] {
		out := m.Widths[layer+1]
		b.Tensors = append(b.Tensors, nn.Tensor{Name: fmt.Sprintf("layers.%d.weight", layer), Shape: []int{out, in}})
		if m.Bias {
			b.Tensors = append(b.Tensors, nn.Tensor{Name: fmt.Sprintf("layers.%d.bias", layer), Shape: []int{out}})
		}
	}
	rng := data.Random("teach", seed, 0)
	normal := func(count int) (values []float64) {
		for range count {
			values = append(values, rng.NormFloat64())
		}
		return values
	}
	for {
		net := taughtNet{MLP: m, start: normal(b.Parameters()), weights: normal(b.Parameters())}
		text, classes := []byte("y"), map[int]bool{}
		for i := range m.Widths[0] {
			text = fmt.Append(text, ",x", i)
		}
		for range n {
			x := normal(m.Widths[0])
			f := m.Forward(net.weights, x).Outputs
			if len(f) == 1 {
				f = []float64{0, f[0]}
			}
			class := floats.MaxIdx(f)
			classes[class] = true
			net.rows = append(net.rows, oracle.Row{X: x, Y: float64(class)})
			text = fmt.Append(text, "\n", class, ",", strings.ReplaceAll(strings.Trim(fmt.Sprint(x), "[]"), " ", ","))
		}
		if len(classes) == max(2, m.Widths[len(m.Widths)-1]) {
			l.write("rows.csv", text)
			l.write("start.safetensors", b.Safetensors(net.start, true))
			l.write("end.safetensors", b.Safetensors(net.weights, true))
			return net
		}
	}
}

func (n taughtNet) loss() string {
	if n.Widths[len(n.Widths)-1] == 1 {
		return "logistic"
	}
	return "cross_entropy"
}

func (n taughtNet) spec() string {
	hidden := strings.ReplaceAll(fmt.Sprint(n.Widths[1:len(n.Widths)-1]), " ", ", ")
	parameterization := map[bool]string{true: "ntk", false: "standard"}[n.NTK]
	return fmt.Sprintf(`
datasets:
  rows: {use: table, path: rows.csv, label: y}
models:
  net: {use: mlp, hidden: %s, activation: %s, sharpness: 2, parameterization: %s, bias: %v, weights: start.safetensors}
solvers:
  run: {use: trained, model: net, data: rows, loss: %s, weights: [end.safetensors], precision: float64}
bounds:
  measures: {use: measures, run: run}
  sharp: {use: sharpness, run: run}
`, hidden, n.Activation.Name, parameterization, n.Bias, n.loss())
}

// hessian differentiates the oracle's gradient, with a step so short that no ReLU switches within it.
func (n taughtNet) hessian() *mat.SymDense {
	problem := oracle.Problem{Network: n.MLP, Loss: n.loss(), Classes: max(2, n.Widths[len(n.Widths)-1])}
	whole := mat.NewDense(len(n.weights), len(n.weights), nil)
	gradient := func(y, w []float64) { copy(y, problem.MeanGradient(w, n.rows)) }
	fd.Jacobian(whole, gradient, n.weights, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-7})
	return mat.NewSymDense(len(n.weights), whole.RawMatrix().Data)
}

func TestMeasuresAndSharpnessAgreeWithTheOracle(t *testing.T) {
	for seed, activation := range []string{"relu", "tanh", "softplus", "gelu", "erf"} {
		l := newLab(t)
		widths := [][]int{{3, 5, 4, 3}, {4, 3, 1}, {2, 6, 2}, {5, 2, 2, 1}, {3, 3}}[seed]
		net := l.teach(oracle.MLP{
			Widths: widths, Activation: oracle.Activation{Name: activation, Sharpness: 2},
			NTK: seed%2 == 0, Bias: seed != 1,
		}, 25, seed)
		result := l.run(net.spec())
		for name, want := range net.NormMeasures(net.start, net.weights, net.rows) {
			l.wantClose(activation+": "+name, last(result.Table("measures"), name), want, 1e-9)
		}

		var eigen mat.EigenSym
		hessian, sharp := net.hessian(), result.Table("sharp")
		eigen.Factorize(hessian, false)
		l.wantClose(activation+": the eigenvalue", last(sharp, "top_eigenvalue"), slices.Max(eigen.Values(nil)), 1e-5)
		// With signs, vᵀHv has the variance 2·Σ H_ij² over i ≠ j.
		offDiagonal := math.Pow(mat.Norm(hessian, 2), 2)
		for i := range net.weights {
			offDiagonal -= math.Pow(hessian.At(i, i), 2)
		}
		deviation := math.Sqrt(2 * offDiagonal / 100)
		l.wantClose(activation+": the trace's error", last(sharp, "hessian_trace_error"), deviation, 0.4)
		trace := hessian.Trace()
		l.wantClose(activation+": the trace", last(sharp, "hessian_trace"), trace, 4*deviation/math.Abs(trace))
	}
}

// In a linear model, noise moves a row's margin by a normal amount, so the error under noise has a closed form.
func TestFlatnessOfALinearModel(t *testing.T) {
	l := newLab(t)
	linear := oracle.MLP{Widths: []int{6, 1}, Activation: oracle.Activation{Name: "relu"}, NTK: true, Bias: true}
	net := l.teach(linear, 50, 1)
	table := l.run(net.spec(), "bounds.sharp=null", "bounds.measures.draws=1000").Table("measures")
	n := float64(len(net.rows))
	w, change := slices.Clone(net.weights[:6]), floats.SubTo(make([]float64, 6), net.weights[:6], net.start[:6])
	floats.Scale(net.Scale(0), w)
	floats.Scale(net.Scale(0), change)

	errorUnder := func(variance func(weight float64) float64) (mean float64) {
		for _, row := range net.rows {
			total := 0.0
			for k, x := range row.X {
				total += variance(w[k]) * x * x
			}
			mean += distuv.UnitNormal.CDF(-math.Abs(net.Forward(net.weights, row.X).Outputs[0])/math.Sqrt(total)) / n
		}
		return mean
	}
	sigma := 1 / (last(table, "pacbayes_flatness") * math.Sqrt(n))
	mag := 1 / (last(table, "pacbayes_mag_flatness") * math.Sqrt(n))
	magVariance := func(weight float64) float64 { return mag*mag*weight*weight + 1e-6 }
	l.wantClose("the error at σ", errorUnder(func(float64) float64 { return sigma * sigma }), 0.1, 0.04)
	l.wantClose("the error at σ′", errorUnder(magVariance), 0.1, 0.04)

	for name, v := range map[string][]float64{"init": change, "orig": w} {
		raw := floats.Dot(v, v)/(4*sigma*sigma) + math.Log(n/sigma) + 10
		l.wantClose(name, last(table, "pacbayes_"+name), math.Sqrt(raw/n), 1e-12)
		raw = math.Log(n/mag) + 10
		for _, moved := range change {
			raw += math.Log((1e-6+(mag*mag+1)*floats.Dot(v, v)/6)/magVariance(moved)) / 4
		}
		l.wantClose("mag_"+name, last(table, "pacbayes_mag_"+name), math.Sqrt(raw/n), 1e-12)
	}
}

// A network with batch norms is measured as the mlp that has them folded in.
func TestBatchNormIsFolded(t *testing.T) {
	l := newLab(t)
	net := l.teach(oracle.MLP{Widths: []int{3, 4, 3}, Activation: oracle.Activation{Name: "tanh"}, Bias: true}, 30, 2)
	want := l.run(net.spec(), "bounds.sharp=null").Table("measures")

	var b model.Blueprint
	const names = "0.weight 0.bias 1.weight 1.bias 1.running_mean 1.running_var 1.num_batches_tracked 3.weight 3.bias"
	for name := range strings.FieldsSeq(names) {
		b.Tensors = append(b.Tensors, nn.Tensor{Name: name, Shape: []int{4}})
	}
	b.Tensors[0].Shape, b.Tensors[6].Shape = []int{4, 3}, []int{}
	b.Tensors[7].Shape, b.Tensors[8].Shape = []int{3, 4}, []int{3}
	bias, mean, variance := []float64{1, 0, -2, 0.5}, []float64{0.3, -1, 2, 0}, []float64{4, 0.1, 1, 1e-4}
	for file, gamma := range map[string][]float64{"start": {1, 1, 1, 1}, "end": {2, -0.5, 0.01, 1}} {
		folded := map[string][]float64{"start": net.start, "end": net.weights}[file]
		weight, beta := slices.Clone(folded[:12]), slices.Clone(folded[12:16])
		for c := range 4 {
			gain := gamma[c] / math.Sqrt(variance[c]+1e-5)
			floats.Scale(1/gain, weight[3*c:][:3])
			beta[c] -= gain * (bias[c] - mean[c])
		}
		all := slices.Concat(weight, bias, gamma, beta, mean, variance, []float64{7}, folded[16:])
		l.write(file+".safetensors", b.Safetensors(all, true))
	}
	const layers = "models.net={use: network, layers: [{dense: 4}, batch_norm, tanh, dense], " +
		"weights: start.safetensors}"
	l.wantSameNumbers("measures", l.run(net.spec(), "bounds.sharp=null", layers).Table("measures"), want)
}

// nullColumns names those that are NULL in the last row.
func nullColumns(table *results.Table) (names []string) {
	for _, c := range table.Columns {
		if c.Null[c.Len()-1] {
			names = append(names, c.Name)
		}
	}
	return names
}

func TestWhatDoesNotApplyIsNull(t *testing.T) {
	const text = `
datasets:
  points: {use: table, path: points.csv, test: points-test.csv, label: kind, features: [x1, x2]}
models:
  net: {use: network, layers: [{dense: 6}, tanh, dense]}
solvers:
  run: {use: adam, model: net, data: points, loss: logistic, rate: 0.1, steps: 40, checkpoints: 1}
bounds:
  measures: {use: measures, run: run}
  sharp: {use: sharpness, run: run, vectors: 2}
`
	l := newLab(t)
	l.writeLaterWeights()
	all := nullColumns(l.run(text).Table("measures"))
	if all != nil {
		t.Errorf("%v are NULL", all)
	}
	for _, c := range l.run(text).Table("measures").Columns {
		all = append(all, c.Name)
	}
	if len(all) != 3+24 {
		t.Fatalf("the columns are %v", all)
	}
	with := func(parts ...string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
		})
	}
	unfolded := with("fro", "spec", "norm", "pacbayes")
	for name, c := range map[string]struct{ overrides, null []string }{
		"no test rows": {[]string{"datasets.points.test=null"}, with("gap")},
		"numbers": {
			[]string{"datasets.points={use: function, name: booth, n: 12}", "solvers.run.loss=squared"},
			with("error_gap", "margin", "main", "pacbayes"),
		},
		"layer norm":            {[]string{"models.net.layers=[{dense: 6}, layer_norm, tanh, dense]"}, with("path")},
		"batch norm after tanh": {[]string{"models.net.layers=[{dense: 6}, tanh, batch_norm, dense]"}, unfolded},
		"batch norm beside a shortcut": {
			[]string{"models.net.layers=[{dense: 6}, {residual: [batch_norm]}, tanh, dense]"}, unfolded,
		},
		// These weights are wrong on half the rows.
		"no start, and no fit": {
			[]string{
				"models.net={use: mlp, hidden: [6], activation: tanh}",
				"solvers.run={use: trained, model: net, data: points, loss: logistic, weights: [later.safetensors]}",
			},
			with("dist", "margin", "main", "pacbayes"),
		},
	} {
		result := l.run(text, c.overrides...)
		if got := nullColumns(result.Table("measures")); !slices.Equal(got, c.null) {
			t.Errorf("with %s, the NULL columns are %v, want %v", name, got, c.null)
		}
		if got := nullColumns(result.Table("sharp")); got != nil {
			t.Errorf("with %s, %v are NULL", name, got)
		}
	}

	net := l.teach(oracle.MLP{Widths: []int{3, 4, 1}, Activation: oracle.Activation{Name: "tanh"}}, 20, 3)
	got := nullColumns(l.run(net.spec(), "models.net.weights=null").Table("measures"))
	if want := with("gap", "dist", "init", "mag_orig"); !slices.Equal(got, want) {
		t.Errorf("without a start, the NULL columns are %v, want %v", got, want)
	}
}

func TestMeasuresOfCells(t *testing.T) {
	result := newLab(t).run(`
sweep:
  arch: ["|nor_conv_3x3~0|+|none~0|avg_pool_3x3~1|+|skip_connect~0|none~1|nor_conv_1x1~2|",
         "|none~0|+|none~0|none~1|+|none~0|none~1|none~2|"]
datasets:
  images: {use: mnist, path: mnist, classes: [1, 7]}
  few: {use: sample, from: images, n: 4, n_test: 2}
models:
  net: {use: nas_bench_201, arch: $arch, cells: 1, channels: 2}
solvers:
  run: {use: adam, model: net, data: few, loss: logistic, rate: 0.05, steps: 8, checkpoints: 1}
bounds:
  measures: {use: measures, run: run}
  sharp: {use: sharpness, run: run, vectors: 2}
`)
	var known []string
	for _, c := range slices.Concat(result.Table("measures").Columns, result.Table("sharp").Columns) {
		if !c.Key && !c.Null[0] {
			known = append(known, c.Name)
		}
		if !c.Key && c.Name != "params" && !c.Null[1] {
			t.Errorf("a disconnected cell has %s", c.Name)
		}
	}
	const want = "gap error_gap params inverse_margin top_eigenvalue hessian_trace hessian_trace_error"
	if !slices.Equal(known, strings.Fields(want)) {
		t.Errorf("a cell has %v, want %s", known, want)
	}
}

// doubling is a plugin's layer, which has no second derivatives and declares no form.
type doubling[T linalg.Float] struct{}

func (doubling[T]) Forward(c *graph.Call[T])  { linalg.Scale(c.Y.Data, c.X.Data, 2) }
func (doubling[T]) Backward(c *graph.Call[T]) { linalg.Scale(c.DX.Data, c.DY.Data, 2) }

type doubledNet struct{}

func (*doubledNet) Build(_ *registry.Job, task model.Task) (model.Blueprint, error) {
	g := graph.New(task.Input())
	x := g.Dense("head", g.Input(), task.Outputs, true)
	x = g.Add("", x, graph.Op{Float32: doubling[float32]{}, Float64: doubling[float64]{}, Out: x.Shape})
	return model.FromGraph("doubled", g, x, task, model.Initial{})
}

func TestAPluginsLayerLeavesNull(t *testing.T) {
	kind := registry.DefineValue(registry.About{Section: registry.Models, Name: "doubled"}, struct{}{},
		func(*registry.Job, *struct{}) (*doubledNet, []struct{}, error) { return &doubledNet{}, nil, nil })
	const bounds = "bounds: {measures: {use: measures, run: flow}, sharp: {use: sharpness, run: flow}}"
	path := filepath.Join(newLab(t).dir, "test.yaml")
	e := must(spec.Parse(path, "version: 1"+network+bounds, kinds.With(kind), "models.net={use: doubled}"))
	result := must(runner.Compute(t.Context(), e, runner.Options{Cache: t.TempDir()}))
	got := slices.Concat(nullColumns(result.Table("measures")), nullColumns(result.Table("sharp")))
	const want = "path_norm path_norm_over_margin top_eigenvalue hessian_trace hessian_trace_error"
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("the NULL columns are %v, want %s", got, want)
	}
}

func TestDescentSettlesAtTheEdgeOfStability(t *testing.T) {
	l := newLab(t)
	table := l.run(`
sweep:
  rate: [0.2, 0.4]
datasets:
  points: {use: table, path: points.csv, label: trio, features: [x1, x2]}
models:
  net: {use: mlp, hidden: [16, 16], activation: tanh, parameterization: standard, bias: true}
solvers:
  run: {use: gradient_descent, model: net, data: points, loss: squared, rate: $rate,
        time: 200, checkpoints: [160, 180, 200]}
bounds:
  sharp: {use: sharpness, run: run, vectors: 2}
`).Table("sharp")
	for row := range table.Len() {
		limit := 2 / table.Column("rate").Number(row)
		l.wantClose("the eigenvalue", table.Column("top_eigenvalue").Number(row), limit, 0.1)
	}
}
