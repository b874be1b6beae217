package stages_test

import (
	"math"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/boundlab/boundlab/stages/dataset/datatest"
	"github.com/boundlab/boundlab/stages/numeric/nasbench"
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
		if got := score.Column("outcome").String(row); got != want || score.Column("gene").Null[row] != (row > 0) || u2.Null[row] != (row > 0) {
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
		return l.run(search, "solvers.sgd.batch_size=null", "solvers.sgd.augment=false", "bounds.score.probe=40", "bounds.score.estimator="+estimator).
			Table("score").Column("gene").Number(0)
	}
	l.wantClose("gene", score("probe"), score("paper"), 1e-6)
}

// The probe's rows are normalized together, in whatever order they come. A score cuts them into pieces.
func TestTheProbeIsNormalizedAllAtOnce(t *testing.T) {
	l := newLab(t)
	for name, content := range datatest.Images(300) {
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
		"analyses.a={use: kernel_machine, run: sgd}", "solvers.f={use: gradient_flow, model: net, data: images, loss: cross_entropy, time: 1}",
	} {
		if _, err := l.parse(search, override); err == nil || !strings.Contains(err.Error(), "this needs") && !strings.Contains(err.Error(), "use gradient_descent") {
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
