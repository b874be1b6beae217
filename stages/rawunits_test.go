package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/boundlab/boundlab/stages/internal/numeric/mlp"
	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/numeric/data"
)

// normalRows draws standard normal features with a coin flip for y, and lets each be changed.
func normalRows(rng *rand.Rand, n, d int, change func(row *oracle.Row)) []oracle.Row {
	rows := make([]oracle.Row, n)
	for i := range rows {
		rows[i] = oracle.Row{X: make([]float64, d), Y: float64(i % 2)}
		for j := range d {
			rows[i].X[j] = rng.NormFloat64()
		}
		if change != nil {
			change(&rows[i])
		}
	}
	return rows
}

// writeRows saves a file with the columns x0, x1, … and y.
func (l lab) writeRows(name string, rows []oracle.Row) {
	var text []byte
	for j := range rows[0].X {
		text = fmt.Appendf(text, "x%d,", j)
	}
	text = append(text, "y\n"...)
	for _, row := range rows {
		text = fmt.Appendf(text, "%s,%v\n", strings.ReplaceAll(strings.Trim(fmt.Sprint(row.X), "[]"), " ", ","), row.Y)
	}
	l.write(name, text)
}

func drawn(net oracle.MLP, seed int) []float64 {
	return mlp.Architecture{Widths: net.Widths, NTK: net.NTK, Bias: net.Bias}.Draw(data.Random("mlp", seed, 0))
}

func TestTheInfiniteWidthKernelInRawUnits(t *testing.T) {
	l := newLab(t)
	rows := normalRows(rand.New(rand.NewPCG(1, 1)), 25, 3, func(row *oracle.Row) {
		row.X = []float64{170 + 9*row.X[0], 70 + 12*row.X[1], 50 + 17*row.X[2]}
	})
	l.writeRows("people.csv", rows)
	for _, activation := range []string{"softplus", "tanh", "gelu"} {
		result := l.run(`
datasets: {people: {use: table, path: people.csv, label: y}}
models: {net: {use: mlp}}
solvers: {descent: {use: gradient_descent, model: net, data: people, loss: logistic, rate: 1e-9, steps: 1}}
bounds: {cao_gu: {use: ntk_cao_gu, run: descent}}`, "models.net.activation="+activation)
		net := oracle.MLP{Widths: []int{3, 100, 1}, Activation: oracle.Activation{Name: activation, Sharpness: 10}, NTK: true}
		l.wantClose(activation, last(result.Table("cao_gu"), "bound"), net.CaoGu(rows), 1e-6)
	}
}

// A linear model's flow under the squared loss is w₀ + (1 − e^(−t·XᵀX/n))·X⁺(y − X·w₀).
func linearFlow(start []float64, rows []oracle.Row, time float64) []float64 {
	n, d := len(rows), len(start)
	x, miss := mat.NewDense(n, d, nil), mat.NewVecDense(n, nil)
	for i, row := range rows {
		x.SetRow(i, row.X)
	}
	x.Scale(1/math.Sqrt(float64(d)), x)
	for i, row := range rows {
		miss.SetVec(i, row.Y-mat.Dot(x.RowView(i), mat.NewVecDense(d, start)))
	}
	var svd mat.SVD
	var u, v mat.Dense
	svd.Factorize(x, mat.SVDThin)
	svd.UTo(&u)
	svd.VTo(&v)
	w := mat.VecDenseCopyOf(mat.NewVecDense(d, start))
	for k, s := range svd.Values(nil) {
		w.AddScaledVec(w, -math.Expm1(-s*s*time/float64(n))/s*mat.Dot(u.ColView(k), miss), v.ColView(k))
	}
	return w.RawVector().Data
}

func TestAYearInAWideTable(t *testing.T) {
	l, rng := newLab(t), rand.New(rand.NewPCG(2, 2))
	sets := map[string][]oracle.Row{}
	for _, name := range []string{"train", "test", "other"} {
		sets[name] = normalRows(rng, 40, 50, func(row *oracle.Row) {
			row.X[0], row.Y = float64(1990+rng.IntN(35)), row.X[1]+rng.NormFloat64()
		})
		l.writeRows(name+".csv", sets[name])
	}
	table := l.run(`
datasets: {rows: {use: table, path: train.csv, test: test.csv, target: y}, other: {use: table, path: other.csv, target: y}}
models: {net: {use: mlp, hidden: []}}
solvers: {flow: {use: gradient_flow, model: net, data: rows, loss: squared, time: 0.1, checkpoints: 1}}
bounds: {lpk: {use: loss_path_kernel, run: flow, sets: [other], terms: [u2]}}`).Table("lpk")
	net := oracle.MLP{Widths: []int{50, 1}, NTK: true}
	problem := oracle.Problem{Network: net, Loss: "squared"}
	own, other := linearFlow(drawn(net, 0), sets["train"], 0.1), linearFlow(drawn(net, 0), sets["other"], 0.1)
	u2, others := 0.0, problem.Losses(other, sets["train"])
	for i, loss := range problem.Losses(own, sets["train"]) {
		u2 += math.Abs(loss-others[i]) / 40
	}
	l.wantClose("train_loss", last(table, "train_loss"), problem.MeanLoss(own, sets["train"]), 1e-3)
	l.wantClose("test_loss", last(table, "test_loss"), problem.MeanLoss(own, sets["test"]), 1e-3)
	l.wantClose("u2", last(table, "u2"), u2, 1e-3)
}

func TestOneLargeFeature(t *testing.T) {
	l := newLab(t)
	rows := normalRows(rand.New(rand.NewPCG(3, 3)), 10, 12, func(row *oracle.Row) { row.X[0] *= 1e4 })
	l.writeRows("rows.csv", rows)
	result := l.run(`
datasets: {rows: {use: table, path: rows.csv, label: y}}
models: {net: {use: mlp, hidden: [8], activation: tanh}}
solvers: {flow: {use: gradient_flow, model: net, data: rows, loss: logistic, time: 10, checkpoints: 1}}
bounds: {score: {use: gene, run: flow}}`)
	net := oracle.MLP{Widths: []int{12, 8, 1}, Activation: oracle.Activation{Name: "tanh"}, NTK: true}
	training := oracle.Training{
		Problem: oracle.Problem{Network: net, Loss: "logistic", Classes: 2},
		Start:   drawn(net, 0), Checkpoints: []float64{10}, Tolerance: 1e-8, Budget: 1e5,
	}
	l.wantClose("u_sgd", last(result.Table("score"), "u_sgd"),
		training.USGD(must(training.Train(rows, rows)), 10, 10), 1e-3)
}

// The outlier is in the run's rows alone.
// Along the other set's path it sweeps through each unit in a millionth of the time.
func TestAnOutlierThatAResampleLacks(t *testing.T) {
	l, rng := newLab(t), rand.New(rand.NewPCG(4, 4))
	rows := normalRows(rng, 6, 2, nil)
	other := normalRows(rng, 6, 2, func(row *oracle.Row) { row.X[0] += 4*row.Y - 2 })
	rows[3].X[0] = 1e6
	l.writeRows("rows.csv", rows)
	l.writeRows("other.csv", other)
	result := l.run(`
datasets: {rows: {use: table, path: rows.csv, label: y}, other: {use: table, path: other.csv, label: y}}
models: {net: {use: mlp, hidden: [6], activation: tanh, seed: 1}}
solvers: {flow: {use: gradient_flow, model: net, data: rows, loss: logistic, time: 3, checkpoints: 1}}
bounds: {lpk: {use: loss_path_kernel, run: flow, sets: [other]}}`)
	net := oracle.MLP{Widths: []int{2, 6, 1}, Activation: oracle.Activation{Name: "tanh"}, NTK: true}
	training := oracle.Training{
		Problem: oracle.Problem{Network: net, Loss: "logistic", Classes: 2},
		Start:   drawn(net, 1), Checkpoints: []float64{3}, Tolerance: 1e-8, Budget: 1e5,
	}
	want := training.LossPathKernel([][]oracle.Stretch{
		must(training.Train(rows, rows)), must(training.Train(other, rows)),
	}, rows, 3)
	if want.Trace < 1000 {
		t.Fatalf("the trace is only %g, so the outlier crossed no unit", want.Trace)
	}
	l.wantClose("trace", last(result.Table("lpk"), "trace"), want.Trace, 1e-3)
}

func TestRidgeBesideHugeCells(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	times := []float64{1.41e9, 1.5e9, 1.69e9}
	for name, n := range map[string]int{"a fill value": 1600, "Unix times": 200} {
		rows := normalRows(rng, n+20, 3, func(row *oracle.Row) {
			row.Y = math.Sin(2*row.X[1]) + row.X[2]
			if n == 200 {
				row.X[0] = times[rng.IntN(3)]
			}
		})
		if n > 200 {
			rows[5].X[0] = 1e20
		}
		l := newLab(t)
		l.writeRows("train.csv", rows[:n])
		l.writeRows("test.csv", rows[n:])
		result := l.run(`
datasets: {rows: {use: table, path: train.csv, test: test.csv, target: y}}
models: {kernel: {use: gaussian, length: 1}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: rows, lambda: 1e-4}}`)
		var points, values [][]float64
		for _, row := range rows[:n] {
			points, values = append(points, row.X), append(values, []float64{row.Y})
		}
		f, _ := oracle.Ridge{Length: 1, Lambda: 1e-4}.Fit(points, values)
		squares := 0.0
		for _, row := range rows[n:] {
			squares += math.Pow(f(row.X)[0]-row.Y, 2) / 20
		}
		l.wantClose(name, last(result.Table("fit"), "rmse"), math.Sqrt(squares), 1e-5)
	}
}

func TestADefaultLengthThatIsolatesEveryRow(t *testing.T) {
	l := newLab(t)
	l.writeRows("rows.csv", normalRows(rand.New(rand.NewPCG(6, 6)), 20, 1, func(row *oracle.Row) {
		row.X[0], row.Y = 1e6*row.X[0], row.X[0]
	}))
	const text = `
datasets: {rows: {use: table, path: rows.csv, target: y}}
models: {kernel: {use: gaussian}}
solvers: {fit: {use: kernel_ridge, model: kernel, data: rows, lambda: 1e-6}}`
	// an explicit length is taken as meant, and its result is not served for the default
	l.run(text, "models.kernel.length=1")
	_, err := l.try(text)
	_, advice, found := strings.Cut(fmt.Sprint(err), "length: ")
	if !found {
		t.Fatalf("got %v", err)
	}
	if fit := l.run(text, "models.kernel.length="+advice).Table("fit"); last(fit, "rkhs_norm") > 3.5 {
		t.Errorf("at the advised length the rows still stand alone:\n%s", csvOf(fit))
	}
}

func TestAFlowThatWouldTakeHoursStopsEarly(t *testing.T) {
	l := newLab(t)
	l.write("houses.csv", []byte("rooms,price,y\n3,250000,1\n4,410000,2\n2,180000,4\n"))
	const text = `
datasets: {houses: {use: table, path: houses.csv, target: y}}
models: {net: {use: mlp, hidden: []}}
solvers: {flow: {use: gradient_flow, model: net, data: houses, loss: squared, time: 10}}`
	l.refuses("after 4096 steps", text)
	l.refuses(`the column "price" reaches 4.1e+05, so standardize the features, with normalize`, text)
}

// The source's outlier is in no training row, so only a resample meets it.
func TestAResampleMayNeedMoreCareThanItsRun(t *testing.T) {
	l := newLab(t)
	rows := normalRows(rand.New(rand.NewPCG(7, 7)), 30, 40, nil)
	rows[data.Random("sample", 0, 0).Perm(30)[29]].X[0] = 3000
	l.writeRows("rows.csv", rows)
	const text = `
datasets: {all: {use: table, path: rows.csv, target: y}, some: {use: sample, from: all, n: 25}}
models: {net: {use: mlp, hidden: []}}
solvers: {flow: {use: gradient_flow, model: net, data: some, loss: squared, time: 0.05, checkpoints: 1}}
bounds: {lpk: {use: loss_path_kernel, run: flow, resamples: 4}}`
	usual, tight := l.run(text).Table("lpk"), l.run(text, "solvers.flow.precision=float64",
		"solvers.flow.tolerance=1e-9").Table("lpk")
	for _, name := range []string{"u1", "u2", "spread"} {
		l.wantClose(name, last(usual, name), last(tight, name), 1e-3)
	}
}
