package stages_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

const convolutional = `
sweep: {width: [3, 5]}
datasets:
  images: {use: mnist, path: mnist, normalize: standard}
models:
  net:
    use: network
    layers:
      - {conv: $width, size: 3, padding: 1}
      - relu
      - {max_pool: 2}
      - residual: [{conv: 4, size: 3, padding: 1, bias: false}, {group_norm: 2}, {softplus: 2}]
        shortcut: {conv: 4, size: 1}
      - global_pool
      - flatten
      - dense
solvers:
  sgd: {use: gradient_descent, model: net, data: images, loss: cross_entropy, rate: 0.1, steps: 4, checkpoints: 1}
`

func TestANetworksColumnsFollowItsAxes(t *testing.T) {
	l := newLab(t)
	l.wantTable(l.run(convolutional).Table("net"), "width,parameters,depth,net_width\n3,,4,4\n5,,4,5\n")
	// Each channel of the first layer has 10 weights, and 36 + 4 in the residual. The rest are 8 + 4 + 50.
	declared := []string{"models.net.shape=[1, 8, 8]", "models.net.outputs=10"}
	l.wantTable(l.run(convolutional, declared...).Table("net"), "width,parameters,depth,net_width\n3,212,4,4\n5,312,4,5\n")
	l.refuses("its shape is [3, 8, 8], but the rows are [1, 8, 8]", convolutional,
		"models.net.shape=[3, 8, 8]", declared[1])
	l.refuses("it has outputs: 2, but the loss needs 10", convolutional, declared[0], "models.net.outputs=2")
	l.refuses("give both", convolutional, declared[0])
}

func TestADenseNetworkIsAnMLP(t *testing.T) {
	l := newLab(t)
	weights := make([]float64, 6*2+6)
	for i := range weights {
		weights[i] = math.Sin(float64(i * i))
	}
	for file, names := range map[string][2]string{
		"mlp": {"layers.0.weight", "layers.1.weight"}, "network": {"0.weight", "2.weight"},
	} {
		b := model.Blueprint{
			Tensors: []nn.Tensor{{Name: names[0], Shape: []int{6, 2}}, {Name: names[1], Shape: []int{1, 6}}},
		}
		l.write(file, b.Safetensors(weights, true))
	}
	const text = network + `bounds:
  norm: {use: spectral_norm, run: flow}
  constrained: {use: norm_constrained, run: flow}
  lpk: {use: loss_path_kernel, run: flow, resamples: 2}
`
	want := l.run(text, "models.net.weights=mlp", "models.net.parameterization=standard")
	got := l.run(text, "models.net={use: network, weights: network, layers: [{dense: 6, bias: false}, tanh, {dense: "+
		"null, bias: false}]}")
	for table, column := range map[string]string{
		"flow": "test_loss", "norm": "bound", "constrained": "bound", "lpk": "u1",
	} {
		l.wantClose(table, last(got.Table(table), column), last(want.Table(table), column), 1e-5)
	}
	l.wantClose("parameters", last(got.Table("net"), "parameters"), float64(len(weights)), 0)
}

func TestLayersThatDoNotFitAreRefusedAtCheck(t *testing.T) {
	l := newLab(t)
	for layers, want := range map[string]string{
		"[]":                                     "net needs layers",
		"[rellu, dense]":                         `layer 0: unknown layer "rellu": did you mean "relu"?`,
		"[{cnv: 4, size: 3}]":                    `layer 0: unknown layer "cnv": did you mean "conv"?`,
		"[{size: 3}]":                            "layer 0: it has only options (size)",
		"[7]":                                    "layer 0: expected a name",
		"[{dense: 4, relu: null}]":               "layer 0: it names dense and relu",
		"[{conv: 4, size: 3, strid: 2}]":         `layer 0 (conv): unknown option "strid": did you mean "stride"?`,
		"[{conv: 4}]":                            "layer 0 (conv): it needs a number for size",
		"[{conv: 4, size: 2.5}]":                 "size must be a whole number, not 2.5",
		"[{conv: 4, size: 3, stride: 0}]":        "stride must be from 1 to 1024, not 0",
		"[flatten, {dense: wide}]":               "layer 1 (dense): dense must be a number, not wide",
		"[flatten, {dense: 4, bias: 1}]":         "bias must be true or false",
		"[{relu: 2}]":                            "layer 0 (relu): it takes no value",
		"[residual]":                             "layer 0 (residual): it needs a list of layers",
		"[{max_pool: 2, padding: 2}]":            "its padding, 2, is more than half its size, 2",
		"[{conv: 4, size: 3}, dense]":            "layer 1 (dense): it needs a flat input",
		"[dense]":                                "layer 0 (dense): it needs a flat input, [784], but gets [1, 28, 28]",
		"[flatten, {conv: 4, size: 3}]":          "layer 1 (conv): it needs an image",
		"[{conv: 4, size: 1}, {group_norm: 3}]":  "layer 1 (group_norm): it needs channels that 3 groups divide",
		"[flatten, {dense: 3}]":                  "after layer 1, the last, it gives [3], but the loss needs [10]",
		"[{max_pool: 30}, flatten, dense]":       "layer 0 (max_pool): it needs at least [1, 30, 30], but gets [1, 28, 28]",
		"[{residual: [relu, {conv: 1, sz: 3}]}]": "layer 0.main.1 (conv)",
		"[{residual: {conv: 2, size: 3}}, flatten, dense]": "layer 0 (residual): its layers give [2, 26, 26], " +
			"but its shortcut gives [1, 28, 28]",
	} {
		_, err := l.parse(convolutional, "sweep=null", "datasets.images={use: mnist}", "models.net.layers="+layers)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", layers, err, want)
		}
	}
}

// Until a table is read, its rows may be flat or images. The error must not come from the wrong guess.
func TestAMistakeInALayerIsNamedBeforeTheDataIsKnown(t *testing.T) {
	l := newLab(t)
	for layers, want := range map[string]string{
		"[{dense: 4}, rleu, dense]":                  `layer 1: unknown layer "rleu"`,
		"[{conv: 4, size: 1}, rleu, dense]":          `layer 1: unknown layer "rleu"`,
		"[{dense: 4}, {softplus: {beta: 2}}, dense]": "softplus must be a number, not {beta: 2}",
		"[{dense: 4}, {softplus: null, beta: 2}]":    `unknown option "beta": write the layer as in {softplus: 1}`,
	} {
		l.refuses(want, "models: {net: {use: network, layers: "+layers+"}}")
	}
	const certify = "datasets: {d: {use: mnist}}\nbounds: {c: {use: pac_bayes, model: net, data: d}}\n"
	l.refuses("has layer_norm as layer 2", certify+"models: {net: {use: network, layers: [flatten, {dense: 4}, layer_norm, dense]}}")
	l.refuses("after the last", certify+"models: {net: {use: network, layers: [flatten, dense, relu]}}")
}

func TestLayersThatDoNotFitATableAreRefusedWhenItIsRead(t *testing.T) {
	const layers = "models.net={use: network, layers: [{residual: {dense: 3}}, dense]}"
	const want = "layer 0 (residual): its layers give [3], but its shortcut gives [6]"
	newLab(t).refuses(want, network, layers, "datasets.points={use: table, path: points.csv, label: kind}")
}

func TestBatchNormIsRefusedWhereItCannotWork(t *testing.T) {
	l := newLab(t)
	const layers = "models.net={use: network, layers: [{dense: 3}, batch_norm, dense]}"
	if _, err := l.parse(network, layers); err == nil || !strings.Contains(err.Error(), "batch_norm") {
		t.Errorf("a flow: got %v", err)
	}
	const oneRow = "solvers.flow={use: adam, model: net, data: points, loss: logistic, rate: 0.1, steps: 2, batch_size: 1}"
	l.refuses("batch_norm needs more than one value", network, layers, oneRow)
}

func TestACommandIsToldHowToRebuildANetwork(t *testing.T) {
	l := newLab(t)
	l.write("script/keep.sh", []byte(`tee "$1" | sed 's/.*"output":"\([^"]*\)".*/\1/' | { read -r out; printf 'v\n1\n' >"$out"; }`))
	kept := filepath.Join(t.TempDir(), "request.json")
	l.run(network, "models.net={use: network, layers: [{dense: 3}, relu, dense]}",
		fmt.Sprintf("bounds={b: {use: command, run_with: [sh, script/keep.sh, %q], inputs: [flow], columns: {v: int}}}",
			kept))
	const want = `{"layers":[{"dense":3},"relu","dense"],"outputs":1,"shape":[2],"use":"network"}`
	if request := string(must(os.ReadFile(kept))); !strings.Contains(request, want) {
		t.Errorf("got %s", request)
	}
}
