package stages_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/internal/numeric/zerocost"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/stagetest"
)

var askPeer = flag.Bool("peer", false, "have PyTorch rewrite the answers in testdata/zero_cost")

// awkwardCells have every operation, dead edges, convolutions of nothing, the identity, twice that, and no path at all.
var awkwardCells = []string{
	"|nor_conv_3x3~0|+|nor_conv_3x3~0|nor_conv_3x3~1|+|skip_connect~0|nor_conv_3x3~1|nor_conv_1x1~2|",
	"|avg_pool_3x3~0|+|nor_conv_1x1~0|skip_connect~1|+|none~0|nor_conv_3x3~1|avg_pool_3x3~2|",
	"|nor_conv_1x1~0|+|none~0|nor_conv_3x3~1|+|nor_conv_3x3~0|none~1|none~2|",
	"|none~0|+|skip_connect~0|nor_conv_3x3~1|+|avg_pool_3x3~0|nor_conv_3x3~1|nor_conv_1x1~2|",
	"|skip_connect~0|+|nor_conv_1x1~0|nor_conv_1x1~1|+|none~0|skip_connect~1|none~2|",
	"|skip_connect~0|+|none~0|none~1|+|skip_connect~0|skip_connect~1|none~2|",
	"|avg_pool_3x3~0|+|none~0|avg_pool_3x3~1|+|none~0|none~1|avg_pool_3x3~2|",
	"|nor_conv_3x3~0|+|none~0|none~1|+|none~0|none~1|nor_conv_1x1~2|",
	"|none~0|+|none~0|none~1|+|none~0|none~1|none~2|",
}

// A scoredModel is a model's parameters, and the name that the peer knows it by.
type scoredModel struct{ name, params string }

func cellModels(sizes string, cells []string) (models []scoredModel) {
	for _, arch := range cells {
		models = append(models, scoredModel{arch, fmt.Sprintf("use: nas_bench_201, arch: %q, %s", arch, sizes)})
	}
	return models
}

var layerModels = []scoredModel{
	{"resnet", `use: network, shape: [3, 16, 16], outputs: 10, layers: [
	  {conv: 8, size: 3, padding: 1, bias: false}, batch_norm, relu,
	  {residual: [{conv: 8, size: 3, padding: 1}, batch_norm, relu, {conv: 8, size: 3, padding: 1}]},
	  {residual: [{conv: 12, size: 3, stride: 2, padding: 1}, {group_norm: 4}, gelu],
	   shortcut: [{avg_pool: 2}, {conv: 12, size: 1}]}, relu,
	  global_pool, flatten, dense]`},
	{"plain", `use: network, shape: [3, 16, 24], outputs: 10, layers: [
	  {conv: 5, size: 3, padding: 1}, relu, {conv: 7, size: 3, padding: 1}, relu, {max_pool: 2},
	  {conv: 9, size: 1}, relu, {conv: 6, size: 3, stride: 2, padding: 1}, tanh, {avg_pool: 2},
	  flatten, {dense: 20}, batch_norm, relu, dense]`},
	{"unpadded", `use: network, shape: [3, 16, 24], outputs: 10, layers: [
	  {conv: 4, size: 3}, relu, {conv: 4, size: 3}, layer_norm, relu, flatten, dense]`},
	{"flat", `use: network, shape: [7], outputs: 10, layers: [
	  {dense: 9}, {residual: [relu, {dense: 9}]}, {residual: [batch_norm, relu, {dense: 9}]}, relu, dense]`},
}

func (m scoredModel) spec(batch int) string {
	params := strings.Join(strings.Fields(m.params), " ")
	return fmt.Sprintf("models: {net: {%s}}\nbounds: {scores: {use: zero_cost, model: net, batch: %d}}", params, batch)
}

func TestZeroCostAgreesWithThePeer(t *testing.T) {
	const peer = "../experiments/bench/peers/zerocost_torch.py"
	for _, group := range []struct {
		name    string
		models  []scoredModel
		batch   int
		command []string
	}{
		{"small", cellModels("cells: 2, channels: 4", awkwardCells), 5, []string{peer, "--cells=2", "--channels=4"}},
		{"layers", layerModels, 19, []string{"testdata/zero_cost/networks.py"}},
		{"full", cellModels("cells: 5", awkwardCells[:4]), 64, []string{peer}},
	} {
		t.Run(group.name, func(t *testing.T) {
			if testing.Short() && group.name == "full" {
				t.Skip("the small cells have the same layers")
			}
			l, answers := newLab(t), filepath.Join("testdata", "zero_cost", group.name+".csv")
			if *askPeer {
				write(t, answers, l.peerScores(group.models, group.batch, group.command))
			}
			rows := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(answers))))).ReadAll())
			for i, m := range group.models {
				l.wantScores(m.name, l.run(m.spec(group.batch)).Table("scores"), rows[0], rows[i+1])
			}
		})
	}
}

func (l lab) wantScores(name string, got *results.Table, header, peer []string) {
	l.Helper()
	const absolute = 1e-5
	for at, column := range header[1:8] {
		ours, want := got.Column(column).Number(0), must(strconv.ParseFloat(peer[at+1], 64))
		relative := 1e-4
		if column == "trainability" { // Rounding can switch a ReLU that is near zero, and so the gradient through it.
			relative = 2e-3
		}
		agrees := math.Abs(ours-want) <= relative*math.Abs(want)+absolute
		if math.IsNaN(want) || math.IsInf(want, 0) {
			agrees = math.IsNaN(ours)
		} else if column == "flops" {
			agrees = ours == want
		}
		if !agrees {
			l.Errorf("%s: %s is %.9g, and the peer's %.9g", name, column, ours, want)
		}
	}
}

// peerScores hands the stage's own draws to a Python script, and returns what that prints.
func (l lab) peerScores(models []scoredModel, batch int, command []string) []byte {
	var lines strings.Builder
	for i, m := range models {
		stage := must(must(l.parse(m.spec(batch))).Stage("net"))
		value := must(stage.Kind.Run(&registry.Job{}, stage.Job(0).Params))
		network, _, err := value.(model.Cutter).Cut(model.Task{})
		must(0, err)
		name := fmt.Sprint(i, ".safetensors")
		l.write(name, drawsFile(network, zerocost.Draw(network, batch, 0)))
		fmt.Fprintln(&lines, m.name, filepath.Join(l.dir, name))
	}
	python := exec.Command(stagetest.Python(l.T), append([]string{"-B"}, command...)...)
	python.Stdin, python.Stderr = strings.NewReader(lines.String()), os.Stderr
	return must(python.Output())
}

func drawsFile(network *graph.Blocks, draws zerocost.Draws) []byte {
	file := stateDictOf(network.Graph())
	values, rows := draws.Weights, draws.Images.Rows
	add := func(name string, s graph.Shape, numbers []float32) {
		shape := []int{rows, s.Height, s.Width, s.Channels}
		if s.Flat {
			shape = []int{rows, s.Channels}
		}
		file.Tensors = append(file.Tensors, nn.Tensor{Name: name, Shape: shape})
		values = append(values, linalg.Convert[float64](numbers)...)
	}
	add("images", network.Body[0].In, draws.Images.Data)
	for i, block := range network.Body {
		signs := make([]float32, rows*block.Out.Size())
		draws.Signs(i, signs)
		add(fmt.Sprint("signs.", i), block.Out, signs)
	}
	return file.Safetensors(values, false)
}

// With weights of ones, R is the number of paths through the network, and each of the two layers gets all of it.
func TestZeroCostTakesGivenWeights(t *testing.T) {
	l := newLab(t)
	file := model.Blueprint{Tensors: []nn.Tensor{
		{Name: "0.weight", Shape: []int{3, 2}}, {Name: "2.weight", Shape: []int{1, 3}},
	}}
	l.write("ones.safetensors", file.Safetensors([]float64{1, -1, 1, 1, -1, 1, 1, 1, -1}, false))
	scores := l.run(`
models: {net: {use: network, weights: ones.safetensors,
  layers: [{dense: 3, bias: false}, relu, {dense: 1, bias: false}]}}
bounds: {scores: {use: zero_cost, model: net, shape: [2], outputs: 1}}`).Table("scores")
	l.wantClose("synflow", last(scores, "synflow"), math.Log(2*6), 1e-12)
	l.wantClose("flops", last(scores, "flops"), 9, 0)
	// Three ReLUs cannot tell 64 rows apart, and there are no blocks.
	for _, column := range []string{"naswot", "expressivity", "progressivity", "trainability", "shortest_path"} {
		if !math.IsNaN(last(scores, column)) {
			t.Errorf("%s is not NULL in\n%s", column, csvOf(scores))
		}
	}
}

func TestZeroCostSaysWhatItCannotScore(t *testing.T) {
	const text = `
models: {net: {use: network, layers: [{conv: 4, size: 3}, relu, global_pool, flatten, dense]}}
bounds: {scores: {use: zero_cost, model: net, shape: [1, 8, 8]}}`
	l := newLab(t)
	for message, overrides := range map[string][]string{
		"give shape, such as":               {"bounds.scores.shape=null"},
		"not 2 numbers":                     {"bounds.scores.shape=[8, 8]"},
		"layer 0 (conv): it needs at least": {"bounds.scores.shape=[1, 2, 2]"},
		"its shape is [3, 8, 8]":            {"models.net.shape=[3, 8, 8]", "models.net.outputs=2"},
		"use a network or a nas_bench_201":  {"models.net={use: mlp, hidden: [3]}"},
		"a multiple of 4":                   {"models.net={use: nas_bench_201, draw: 0}", "bounds.scores.shape=[3, 6, 6]"},
	} {
		if _, err := l.parse(text, overrides...); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%v: check gave %v, want %q", overrides, err, message)
		}
	}
	l.refuses("batch, shape or the model's size", text,
		"bounds.scores.shape=[1, 20000, 20000]",
		"bounds.scores.batch=10000")
}
