package stages_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/boundlab/boundlab/stages/internal/numeric/nasbench"
	"github.com/boundlab/boundlab/stages/model"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/stagetest"
)

const search = `
sweep:
  arch, rate:
    - ["|nor_conv_3x3~0|+|skip_connect~0|avg_pool_3x3~1|+|none~0|none~1|nor_conv_1x1~2|", 0.01]
    - ["|skip_connect~0|+|none~0|none~1|+|skip_connect~0|none~1|none~2|", 1e12]
    - ["|nor_conv_3x3~0|+|none~0|none~1|+|none~0|none~1|nor_conv_1x1~2|", 0.01]
datasets:
  images: {use: mnist, path: mnist, normalize: standard}
models:
  net: {use: nas_bench_201, arch: $arch, cells: 1, channels: 2}
solvers:
  sgd: {use: gradient_descent, model: net, data: images, loss: cross_entropy, rate: $rate, epochs: 2, checkpoints: 1,
    batch_size: 17, momentum: 0.9, weight_decay: 0.01, augment: true}
bounds:
  score: {use: gene, run: sgd, probe: 9}
  spread: {use: loss_path_kernel, run: sgd, resamples: 2, terms: [u2]}
analyses:
  pick: {use: select, from: score, over: [arch, t], smallest: gene}
`

func TestASearchSurvivesBadCells(t *testing.T) {
	l := newLab(t)
	result := l.run(search)
	score, u2 := result.Table("score"), result.Table("spread").Column("u2")
	for row, want := range []string{"trained", "diverged", "disconnected"} {
		if got := score.Column("outcome").String(row); got != want ||
			score.Column("gene").Null[row] != (row > 0) || u2.Null[row] != (row > 0) {
			t.Errorf("row %d: want %s in\n%s", row, want, csvOf(score))
		}
	}
	l.wantClose("the pick's rate", last(result.Table("pick"), "rate"), 0.01, 0)
	l.wantClose("epoch", last(score, "epoch"), 2, 0)

	// Here the run comes from the cache, so gene trains again and does not follow the trail in memory.
	fresh := newLab(t)
	fresh.run(search, "bounds=null", "analyses=null")
	l.wantTable(fresh.run(search).Table("score"), csvOf(score))
}

// With every row in the probe and in the batch, nothing is left for the probe to stand in for.
func TestTheEstimatorsAgreeOnAWholeProbe(t *testing.T) {
	l := newLab(t)
	score := func(estimator string) float64 {
		return l.run(search, "solvers.sgd.batch_size=null", "solvers.sgd.augment=false",
			"bounds.score.probe=40", "bounds.score.estimator="+estimator).
			Table("score").Column("gene").Number(0)
	}
	l.wantClose("gene", score("probe"), score("paper"), 1e-6)
}

// The probe's rows are normalized together, in whatever order they come. A score cuts them into pieces.
func TestTheProbeIsNormalizedAllAtOnce(t *testing.T) {
	l := newLab(t)
	for name, content := range stagetest.Images(300) {
		l.write(name, content)
	}
	result := l.run(`
sweep: {order: [0, 1]}
datasets:
  images: {use: mnist, path: mnist, normalize: standard}
  shuffled: {use: sample, from: images, n_test: 0, seed: $order}
models:
  net: {use: nas_bench_201, draw: 1, cells: 1, channels: 2}
solvers:
  sgd: {use: gradient_descent, model: net, data: shuffled, loss: cross_entropy, rate: 0.1, steps: 1, precision: float64}
bounds:
  score: {use: gene, run: sgd, estimator: probe, every: 2}`)
	score := result.Table("score")
	probeLoss, trainLoss := score.Column("loss").Floats, result.Table("sgd").Column("train_loss").Floats
	l.wantClose("the probe's loss in another order", probeLoss[1], probeLoss[0], 1e-12)
	if math.Abs(trainLoss[3]-trainLoss[1]) < 1e-6 {
		t.Errorf("the order does not change the training loss either: %v", trainLoss)
	}
	l.wantClose("gene", last(score, "gene"), last(score, "loss")+2*last(score, "u_sgd"), 1e-15)
}

func TestEveryNeedsStepsOfDescent(t *testing.T) {
	newLab(t).refuses("it counts steps of descent", network+"bounds: {score: {use: gene, run: flow, every: 5}}")
}

func TestStagesThatNeedMoreOfANetworkSaySoAtCheck(t *testing.T) {
	l := newLab(t)
	for _, override := range []string{
		"bounds.spread.terms=[u1]", "bounds.b={use: spectral_norm, run: sgd}", "bounds.b={use: ntk_cao_gu, run: sgd}",
		"analyses.a={use: kernel_machine, run: sgd}",
		"solvers.f={use: gradient_flow, model: net, data: images, loss: cross_entropy, time: 1}",
	} {
		if _, err := l.parse(search, override); err == nil || !strings.Contains(err.Error(), "this needs") &&
			!strings.Contains(err.Error(), "use gradient_descent") {
			t.Errorf("%s: got %v", override, err)
		}
	}
}

func TestAPoolIsReadAsPeopleSaveIt(t *testing.T) {
	const text = "models: {net: {use: nas_bench_201, pool: pool.txt, draw: 1, cells: 1, channels: 1}}"
	l := newLab(t)
	first, second := nasbench.NthCell(77).String(), nasbench.NthCell(4321).String()
	wide := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, content := range []string{
		first + "\n" + second + "\n",
		"\uFEFF" + first + "\r\n\r\n \"" + second + "\" ",
		must(wide.String(first + "\r\n" + second + "\r\n")),
	} {
		l.write("pool.txt", []byte(content))
		if got := l.run(text).Table("net").Column("arch").String(0); got != second {
			t.Errorf("%q gives %s", content, got)
		}
	}
	l.refuses("pool.txt has 2 cells", text, "models.net.draw=2")
	l.refuses("and not arch", text, "models.net.draw=null", `models.net.arch="`+first+`"`)
	l.write("pool.txt", []byte(first+"\n\n"+strings.Replace(second, "_", "-", 1)))
	l.refuses("pool.txt, line 3: unknown operation", text)
}

// With 300 rows, a score takes them in two pieces, and the probe in one.
func TestThePyTorchCellGetsTheSameGene(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts PyTorch several times")
	}
	t.Parallel()
	l := newLab(t)
	for name, content := range stagetest.Images(300) {
		l.write(name, content)
	}
	const arch = "|nor_conv_3x3~0|+|nor_conv_1x1~0|avg_pool_3x3~1|+|skip_connect~0|none~1|nor_conv_3x3~2|"
	g := must(nasbench.Architecture{
		Cell: must(nasbench.ParseCell(arch)), Repeats: 1, Channels: 2, Planes: 1, Side: 8, Outputs: 10,
	}.Graph())
	l.write("start.safetensors", stateDictOf(g).Safetensors(nasbench.Draw(g, data.Random("test", 0, 0)), true))
	l.write("pool.txt", []byte(arch))
	l.write("cell/nas_cell.py", must(os.ReadFile("../experiments/nas-paper/nas_cell.py")))
	result := l.run(`
sweep: {model: [net, gpu]}
datasets:
  images: {use: mnist, path: mnist, normalize: standard}
models:
  net: {use: nas_bench_201, pool: pool.txt, draw: 0, cells: 1, channels: 2, weights: start.safetensors}
  gpu: {use: torch, file: cell/nas_cell.py, build: from_pool, weights: start.safetensors, threads: 1,
    args: {pool: pool.txt, draw: 0, cells: 1, channels: 2, planes: 1}}
solvers:
  sgd: {use: gradient_descent, model: $model, data: images, loss: cross_entropy, rate: 0.1, steps: 3, checkpoints: 1,
    batch_size: 50, momentum: 0.9, nesterov: true, weight_decay: 5e-4, augment: true, precision: float64}
bounds:
  score: {use: gene, run: sgd, estimator: probe, every: 2}
  measures: {use: measures, run: sgd}
  sharp: {use: sharpness, run: sgd, rows: 257, vectors: 2}`, "models.gpu.python="+stagetest.Python(t))
	if !result.Table("measures").Column("param_norm").Null[1] {
		t.Error("weights before a batch norm that cannot be folded have a norm")
	}
	for table, columns := range map[string][]string{
		"sgd": {"train_loss", "test_loss"}, "score": {"u_sgd", "loss"}, "sharp": {"hessian_trace", "top_eigenvalue"},
	} {
		for _, column := range columns {
			values := result.Table(table).Column(column).Floats
			l.wantClose(column, values[len(values)-1], values[len(values)/2-1], 1e-8)
		}
	}
}

// stateDictOf has only what is needed to save a list of the graph's weights.
func stateDictOf(g *graph.Graph) (b model.Blueprint) {
	for _, array := range g.Arrays() {
		b.Tensors = append(b.Tensors, nn.Tensor{Name: array.Name, Shape: array.Shape})
	}
	return b
}

func TestRanksAreCombinedByTheirWeights(t *testing.T) {
	const text = `
datasets: {d: {use: table, path: d.csv}}
analyses: {c: {use: combine_ranks, from: d, largest: [a, b], smallest: c, weights: {a: 3, c: 0.5}}}`
	l := newLab(t)
	l.write("d.csv", []byte("a,b,c\n9,9,1\n1,5,2\n5,1,3\n"))
	want := 3*math.Log(2./3) + math.Log(1./3) + 0.5*math.Log(1./3)
	l.wantClose("the last row's score", last(l.run(text).Table("c"), "score"), want, 1e-9)
	l.refuses("e is in neither largest nor smallest", text, "analyses.c.weights={e: 2}")
	l.refuses("weights", text, "analyses.c.weights={a: -1}")
}
