package stages_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/runner"
	"github.com/boundlab/boundlab/spec"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/stagetest"
)

func TestTorchReferenceCase(t *testing.T) {
	t.Parallel()
	const folder = "testdata/torch/layers-torch"
	e := must(spec.Load(folder+"/spec.yaml", kinds, "models.net.python="+stagetest.Python(t)))
	result := must(runner.Compute(t.Context(), e, runner.Options{Cache: t.TempDir()}))
	if result.Failed > 0 {
		t.Fatalf("%+v", result.Failures())
	}
	for _, name := range []string{"run", "lpk", "score", "machine"} {
		expected := must(os.ReadFile(filepath.Join(folder, "expected", name+".csv")))
		compare(t, name, result.Table(name), must(csv.NewReader(bytes.NewReader(expected)).ReadAll()))
	}
}

// writeTinyImages writes images.csv and images-test.csv, of 4 × 4 pixels in three classes.
func (l lab) writeTinyImages() {
	for k, name := range []string{"images.csv", "images-test.csv"} {
		text, random := []byte("y"), data.Random("images", 0, k)
		for pixel := range 16 {
			text = fmt.Append(text, ",x", pixel)
		}
		for row := range 12 {
			text = fmt.Append(text, "\n", row%3)
			for range 16 {
				text = fmt.Append(text, ",", random.NormFloat64())
			}
		}
		l.write(name, text)
	}
}

const twins = `
datasets:
  images: {use: table, path: images.csv, test: images-test.csv, label: y, shape: [1, 4, 4]}
models:
  net: %s
solvers:
  run: {use: %s, model: net, data: images, loss: cross_entropy, precision: float64}
`

// runInto writes an experiment's results to a folder, and returns them with the paths of the weights that were saved.
func (l lab) runInto(folder, text string, overrides ...string) (result *runner.Result, weights []string) {
	out := filepath.Join(l.dir, folder)
	options := runner.Options{Cache: filepath.Join(l.dir, "cache"), Out: out}
	result = must(runner.Run(l.Context(), must(l.parse(text, overrides...)), options))
	if result.Failed > 0 {
		l.Fatalf("%+v", result.Failures())
	}
	for _, path := range result.Table("run").Column("weights").Texts {
		weights = append(weights, filepath.Join(out, path))
	}
	return result, weights
}

func (l lab) wantSameNumbers(name string, got, want *results.Table) {
	if got.Len() != want.Len() || got.Len() == 0 {
		l.Fatalf("%s has %d rows, want %d", name, got.Len(), want.Len())
	}
	for _, c := range want.Columns {
		for row := 0; c.Type == results.Float && row < c.Len(); row++ {
			own := got.Column(c.Name)
			if own.Null[row] != c.Null[row] || !c.Null[row] && !(math.Abs(own.Number(row)-c.Number(row)) <= 1e-9) {
				l.Errorf("%s, row %d: %s is %s, want %s", name, row, c.Name, own.String(row), c.String(row))
			}
		}
	}
}

func TestTorchAndNetworkAndAPlainLoopAgree(t *testing.T) {
	t.Parallel()
	python := stagetest.Python(t)
	for norm, layer := range map[string]string{"batch": "batch_norm", "group": "{group_norm: 2}"} {
		t.Run(norm, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.writeTinyImages()
			l.write("twins.py", must(os.ReadFile("testdata/torch/twins.py")))
			asLayers := "{use: network, layers: [{conv: 4, size: 3, padding: 1, bias: false}, " + layer +
				", relu, {residual: [{conv: 4, size: 3, padding: 1}, tanh]}, {max_pool: 2}, flatten, dense]}"
			asTorch := fmt.Sprintf("{use: torch, file: twins.py, build: twin, args: {norm: %s}, python: %q}", norm, python)
			const descent = "gradient_descent, rate: 0.125, steps: 6, batch_size: 4, checkpoints: 2, save_weights: true"
			const bounds = `
bounds:
  lpk: {use: loss_path_kernel, run: run, resamples: 2}
  gene: {use: gene, run: run}
  measures: {use: measures, run: run, draws: 2}
  sharp: {use: sharpness, run: run, vectors: 2}`

			want, saved := l.runInto("layers", fmt.Sprintf(twins, asLayers, descent)+bounds)
			got, alsoSaved := l.runInto("torch", fmt.Sprintf(twins, asTorch, descent)+bounds, "models.net.weights="+saved[0])
			for _, name := range []string{"run", "lpk", "gene", "measures"} {
				l.wantSameNumbers(name, got.Table(name), want.Table(name))
			}
			l.wantClose("the eigenvalue", last(got.Table("sharp"), "top_eigenvalue"),
				last(want.Table("sharp"), "top_eigenvalue"), 1e-4)
			if got.Table("measures").Column("path_norm").Null[0] != (norm == "group") {
				t.Error("path_norm must be NULL with group norm, and only then")
			}
			if got.Table("lpk").Column("u1").Null[0] != (norm == "batch") {
				t.Error("u1 must be NULL with batch norm, and only then")
			}

			loop := exec.Command(python, slices.Concat([]string{"-B", "twins.py", norm}, saved, alsoSaved)...)
			loop.Dir, loop.Stderr = l.dir, os.Stderr
			losses := strings.Fields(string(must(loop.Output())))
			for _, model := range []string{asLayers, asTorch} {
				table := l.run(fmt.Sprintf(twins, model, "trained, weights: [loop/1.safetensors, loop/2.safetensors]")).Table("run")
				if table.Len() != 2 {
					t.Fatal("there is a t = 0 without the model's weights")
				}
				for row, loss := range losses {
					l.wantClose("the loop's loss", table.Column("train_loss").Number(row), must(strconv.ParseFloat(loss, 64)), 1e-10)
				}
			}
		})
	}
}

// newTorchLab has a model in code/model.py, and a spec that trains it on the points.
func newTorchLab(t *testing.T, source string) (lab, string) {
	l := newLab(t)
	l.write("code/model.py", []byte(source))
	return l, fmt.Sprintf(`
datasets:
  points: {use: table, path: points.csv, test: points-test.csv, label: kind, features: [x1, x2]}
models:
  net: {use: torch, file: code/model.py, build: build, python: %q}
solvers:
  run: {use: gradient_descent, model: net, data: points, loss: logistic, rate: 0.5, steps: 4, checkpoints: 1}
`, stagetest.Python(t))
}

func TestTorchKeyCoversTheModules(t *testing.T) {
	t.Parallel()
	l, text := newTorchLab(t, `
import sys, torch, sizes
open("loaded", "w").close()
def build(other=False):
    if other:
        sys.path.append("elsewhere")
        import stranger
    return torch.nn.Linear(sizes.WIDTH, 1)
`)
	text, _, _ = strings.Cut(text, "solvers:")
	l.write("code/sizes.py", []byte("WIDTH = 2"))
	l.write("elsewhere/stranger.py", nil)
	loaded := func() bool { return os.Remove(filepath.Join(l.dir, "loaded")) == nil }
	if must(l.parse(text)); loaded() {
		t.Error("checking the spec ran the user's code")
	}
	if last(l.run(text).Table("net"), "parameters") != 3 || !loaded() {
		t.Error("the model was not built")
	}
	if l.run(text).Ran > 0 || loaded() {
		t.Error("a warm run built the model again")
	}

	// The edit keeps the file's size and time, so Python would go on using its bytecode.
	sizes := filepath.Join(l.dir, "code", "sizes.py")
	must(0, exec.Command(stagetest.Python(t), "-m", "py_compile", sizes).Run())
	written := must(os.Stat(sizes)).ModTime()
	l.write("code/sizes.py", []byte("WIDTH = 5"))
	must(0, os.Chtimes(sizes, written, written))
	if last(l.run(text).Table("net"), "parameters") != 6 {
		t.Error("an edit of an imported module was missed")
	}
	l.refuses("stranger.py, which its key does not cover", text, "models.net.args={other: true}")
	l.run(text, "models.net.args={other: true}", "models.net.files=[elsewhere]")
}

func TestTorchRefusesAFileThatChangesDuringTheRun(t *testing.T) {
	t.Parallel()
	l, text := newTorchLab(t, `
import os, torch
def build():
    if os.path.exists("built"):  # The model's own job is over.
        open(__file__, "a").write("# edited")
    open("built", "w").close()
    return torch.nn.Linear(2, 1)
`)
	l.refuses("code/model.py changed during the run", text)
}

func TestTorchSeesThatBuildLoadedTrainedWeights(t *testing.T) {
	t.Parallel()
	l, text := newTorchLab(t, `
import torch
def build():
    net = torch.nn.Linear(2, 1)
    net.weight.data = torch.tensor([[30.0, 0.0]])
    return net
`)
	l.write("points.csv", []byte("x1,x2,kind\n"+strings.Repeat("0.1,0,1\n-0.1,0,0\n", 10)))
	l.write("points-test.csv", []byte("x1,x2,kind\n"+strings.Repeat("0.1,1,0\n-0.1,1,1\n", 10)))
	l.refuses("have seen the training rows", text+"bounds: {lpk: {use: loss_path_kernel, run: run}}")
}

func TestTorchTokensKeepFloat32OnAnyNumberOfJobs(t *testing.T) {
	t.Parallel()
	l, text := newTorchLab(t, `
import torch
from torch import nn
class build(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Embedding(5000, 8), nn.Flatten(), nn.Dropout(0.2), nn.Linear(16, 1))
    def forward(self, x):
        assert x.dtype == torch.float32
        return super().forward(x.long())
`)
	rows := []byte("x1,x2,kind\n")
	for i := range 20 {
		rows = fmt.Appendf(rows, "%d,%d,%d\n", 200*i, 4999-i%5, i%2)
	}
	l.write("points.csv", rows)
	text = strings.Replace(text, "test: points-test.csv, ", "", 1) +
		"bounds: {lpk: {use: loss_path_kernel, run: run, resamples: 3}}"
	var tables []string
	for _, jobs := range []int{1, 4} {
		result := must(runner.Compute(t.Context(), must(l.parse(text)), runner.Options{Cache: t.TempDir(), Jobs: jobs}))
		if result.Failed > 0 {
			t.Fatalf("%+v", result.Failures())
		}
		tables = append(tables, csvOf(result.Table("lpk")))
	}
	if tables[0] != tables[1] {
		t.Errorf("one job gives\n%sand four give\n%s", tables[0], tables[1])
	}
	l.refuses("no flow to integrate", text, "solvers.run={use: gradient_flow, model: net, data: points, loss: "+
		"logistic, time: 1}")
}

func TestTorchMistakesThatNeedNoPython(t *testing.T) {
	l := newLab(t)
	l.write("model.py", nil)
	text := strings.Replace(network, "use: mlp, hidden: [6], activation: tanh",
		"use: torch, file: model.py, build: Net", 1)
	l.refuses("absent-python was not found", text, "models.net.python=absent-python")
	l.refuses("absent was not found", text, "models.net.python=./absent")
	l.refuses("mapping of keyword arguments", text, "models.net.args=[1]")
	l.refuses("name the .py file", text, "models.net.file=points.csv")
	l.refuses("is a torch model", text+"bounds: {norm: {use: spectral_norm, run: flow}}")
}
