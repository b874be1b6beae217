package worker_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/boundlab/boundlab/stages/internal/torch/worker"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
	"github.com/boundlab/boundlab/stages/stagetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newPool(t *testing.T, build, args string) *worker.Pool {
	pool := &worker.Pool{
		Context: t.Context(), Python: worker.Python{Program: stagetest.Python(t)}, Size: 1,
		Recipe: worker.Recipe{
			File: must(filepath.Abs("testdata/zoo.py")), Build: build, Args: json.RawMessage(args), Device: "cpu", Threads: 1,
		},
		Verify:  func(string, []string) error { return nil },
		Printed: func(string) {},
	}
	t.Cleanup(pool.Close)
	return pool
}

// examples returns nine rows. Zero classes means numbers.
func examples(classes int, image bool) data.Examples {
	random := data.Random("test", 0, 0)
	e := data.Examples{Inputs: &data.Inputs{Width: 12}, Rows: data.Range(0, 9), Classes: classes}
	if image {
		e.Inputs.Grid = data.Shape{Planes: 1, Height: 3, Width: 4}
	}
	for range 9 * 12 {
		e.Inputs.Numbers = append(e.Inputs.Numbers, random.NormFloat64())
	}
	for i := range 9 {
		target := random.NormFloat64()
		if classes > 0 {
			target = float64(i % classes)
		}
		e.Targets = append(e.Targets, target)
	}
	return e
}

func wantClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	difference := slices.Clone(got)
	linalg.Axpy(difference, want, -1)
	if len(got) != len(want) || !(linalg.Norm(difference) <= tolerance*linalg.Norm(want)) {
		t.Errorf("%s is off by %.3g of %.3g", what, linalg.Norm(difference), linalg.Norm(want))
	}
}

func TestAwkwardModulesAgreeWithDifferences(t *testing.T) {
	for _, c := range []struct {
		build            string
		loss             nn.Loss
		classes          int
		kinked, twoModes bool
	}{
		{"Tied", nn.Logistic, 2, false, false},
		{"convolutional", nn.CrossEntropy, 3, true, true},
		{"Branching", nn.Sigmoid, 2, true, false},
		{"Hoarding", nn.Squared, 0, false, true},
		{"Tokens", nn.Squared, 3, false, false},
		{"Sparse", nn.Logistic, 2, false, false},
		{"Recurrent", nn.CrossEntropy, 2, false, false},
	} {
		t.Run(c.build, func(t *testing.T) {
			t.Parallel()
			rows := examples(c.classes, c.build == "convolutional")
			pool := newPool(t, c.build, fmt.Sprintf(`{"outputs": %d}`, c.loss.Outputs(c.classes)))
			m := must(worker.Open(pool, rows, c.loss, true))
			if m.Kinked != c.kinked || m.TwoModes != c.twoModes {
				t.Errorf("kinked is %v, and two modes %v", m.Kinked, m.TwoModes)
			}
			// There is room for only a few rows, so that every question is cut into parts.
			m.Limits = worker.Limits{Pass: 2 * 8 * max(m.Activations, len(m.Start)), Gradients: 2 * 8 * len(m.Start), Rows: 1}
			network := worker.New[float64](m)
			state := slices.Clone(network.Start())
			for i := range network.Trainable() {
				state[i] += 0.2 * math.Sin(float64(i*i))
			}
			checkGradient(t, network, rows, state)
			checkKernel(t, network, rows, state)
			checkHessian(t, network, rows, state)

			single := worker.New[float32](m)
			got := single.On(nil, rows).Norms(nil, single.State(state), false).Rows
			wantClose(t, "float32", got, network.On(nil, rows).Norms(nil, state, false).Rows, 1e-4)
		})
	}
}

// checkGradient compares PyTorch's gradient of its own loss with differences of the loss in Go.
func checkGradient(t *testing.T, network nn.Network[float64], rows data.Examples, state []float64) {
	view, gradient := network.On(nil, rows), slices.Repeat([]float64{math.NaN()}, len(state))
	view.Gradient(nil, state, -2, gradient)
	var got, want []float64
	for k := range 4 {
		const h = 1e-6
		direction, random := make([]float64, len(state)), data.Random("direction", 0, k)
		for i := range network.Trainable() {
			direction[i] = random.NormFloat64()
		}
		lossAt := func(step float64) float64 {
			moved := slices.Clone(state)
			linalg.Axpy(moved, direction, step)
			return view.Loss(nil, moved)
		}
		got = append(got, linalg.Dot(gradient, direction)/-2)
		want = append(want, (lossAt(h)-lossAt(-h))/(2*h))
	}
	wantClose(t, "the gradient", got, want, 1e-6)
}

// checkHessian compares products with differences of the gradient.
func checkHessian(t *testing.T, network nn.Network[float64], rows data.Examples, state []float64) {
	const h = 1e-7
	view, direction := network.On(nil, rows).(nn.CurvedView[float64]), make([]float64, len(state))
	for i := range network.Trainable() {
		direction[i] = math.Cos(float64(3 * i * i))
	}
	gradientAt := func(step float64) []float64 {
		moved, gradient := slices.Clone(state), make([]float64, len(state))
		linalg.Axpy(moved, direction, step)
		view.Gradient(nil, moved, 1/(2*h), gradient)
		return gradient
	}
	want, got := gradientAt(h), slices.Repeat([]float64{math.NaN()}, len(state))
	linalg.Axpy(want, gradientAt(-h), -1)
	hessian := view.Hessian(nil, state)
	hessian.Times(nil, direction, got)
	wantClose(t, "the product with the Hessian", got, want, 1e-6)
	forms := hessian.Forms(nil, [][]float64{make([]float64, len(state)), direction})
	wantClose(t, "the forms", forms, []float64{0, linalg.Dot(got, direction)}, 1e-11)
}

// checkKernel compares kernels and norms with the products of gradients that were taken one row at a time.
func checkKernel(t *testing.T, network nn.Network[float64], rows data.Examples, state []float64) {
	n := rows.Len()
	gradients, want := linalg.New[float64](n, len(state)), linalg.New[float64](n, n)
	for i := range n {
		network.On(nil, rows.Slice(i, i+1)).Gradient(nil, state, 1, gradients.Row(i))
	}
	linalg.Gemm(nil, 1, gradients, gradients.T(), 0, want)
	view := network.On(nil, rows).(nn.KernelView[float64])
	got := linalg.New[float64](n, n)
	view.Kernel(nil, state, view, got)
	wantClose(t, "the kernel", got.Data, want.Data, 1e-11)

	clear(got.Data)
	view.Kernel(nil, state, network.On(nil, rows.Slice(2, 7)), got.Block(0, n, 2, 7))
	wantClose(t, "the kernel with other rows", got.Block(0, n, 2, 7).Clone().Data,
		want.Block(0, n, 2, 7).Clone().Data, 1e-11)

	norms, diagonal, mean := view.Norms(nil, state, true), make([]float64, n), 0.0
	for i := range n {
		diagonal[i] = want.Row(i)[i]
	}
	for _, entry := range want.Data {
		mean += entry / float64(n*n)
	}
	wantClose(t, "the norms", append(norms.Rows, norms.OfMean), append(diagonal, mean), 1e-11)
}

func TestBatchNormsAndPaths(t *testing.T) {
	t.Parallel()
	open := func(args string) *worker.Module {
		return must(worker.Open(newPool(t, "Normalized", args), examples(2, false), nn.CrossEntropy, true))
	}
	m := open(`{"plain": false}`)
	want := []nn.BatchNorm{
		{Name: "bare", After: "frozen", Epsilon: 1e-5}, {Name: "folded", After: "first", Epsilon: 1e-3},
		{Name: "beside", Epsilon: 1e-5}, {Name: "late", Epsilon: 1e-5}, {Name: "shared", Epsilon: 1e-5},
	}
	if !slices.Equal(m.BatchNorms, want) {
		t.Errorf("the batch norms are %v, want %v", m.BatchNorms, want)
	}
	if sum := worker.New[float64](m).(nn.PathSummer[float64]).SumOfPaths(nil, m.Start); !math.IsNaN(sum) {
		t.Errorf("a product of two values has the path norm %g", sum)
	}

	m = open(`{"plain": true}`)
	values := map[string]float64{
		"frozen.weight": -0.5, "bare.running_mean": 2, "bare.running_var": 1 - 1e-5,
		"first.weight": 3, "folded.weight": 1, "folded.bias": -4, "folded.running_var": 1 - 1e-3,
	}
	var state []float64
	for _, tensor := range m.Tensors {
		state = append(state, slices.Repeat([]float64{values[tensor.Name]}, tensor.Size())...)
	}
	summer := worker.New[float64](m).(nn.PathSummer[float64])
	const paths = 2 * (2*9*(12*0.25+4) + 16)
	got := []float64{summer.SumOfPaths(nil, state), summer.SumOfPaths(nil, state)}
	wantClose(t, "the path norm, asked for twice", got, []float64{paths, paths}, 1e-12)
}

func TestStepsInTheWorkerAreThoseOfTheGoOptimizers(t *testing.T) {
	t.Parallel()
	rows := examples(3, true)
	network := worker.New[float64](must(worker.Open(newPool(t, "convolutional", `{"outputs": 3}`),
		rows, nn.CrossEntropy, true)))
	start := network.On(nil, rows).Loss(nil, network.Start())
	for name, s := range map[string]train.Schedule{
		"plain":    {Optimizer: train.SGD{}},
		"momentum": {Optimizer: train.SGD{Momentum: 0.9, WeightDecay: 0.01}, BatchSize: 4, Cosine: true},
		"nesterov": {Optimizer: train.SGD{Momentum: 0.5, Nesterov: true}, BatchSize: 5, Augment: true, Seed: 3},
		"adam": {
			Optimizer: train.Adam{Beta1: 0.8, Beta2: 0.9, Epsilon: 1e-3, WeightDecay: 0.1}, BatchSize: 4, Cosine: true,
		},
		"until_loss": {
			Optimizer: train.Adam{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-3}, BatchSize: 5, UntilLoss: new(start / 2),
		},
	} {
		s.Stride, s.Time, s.Checkpoints = 0.03125, 2, []float64{0.09375, 1, 2}
		trained := func(rule string) train.Run[float64] {
			run := train.Run[float64]{Schedule: s, Network: network, Examples: rows}
			run.Rule = nn.Rule{Name: rule, Settings: must(json.Marshal(s.Optimizer))}
			if _, _, err := run.Train(nil, data.Examples{}, func(float64) {}); err != nil {
				t.Fatal(err)
			}
			return run
		}
		rule := "gradient_descent"
		if _, adam := s.Optimizer.(train.Adam); adam {
			rule = "adam"
		}
		if !network.(nn.Descender[float64]).Descends(nn.Rule{Name: rule}) {
			t.Fatalf("the worker does not know %s", rule)
		}
		there, here := trained(rule), trained("a plugin's")
		if !slices.Equal(there.Checkpoints, here.Checkpoints) || (s.UntilLoss != nil) != (there.End() < 2) {
			t.Fatalf("%s has the checkpoints %v, and in Go %v", name, there.Checkpoints, here.Checkpoints)
		}
		wantClose(t, name, slices.Concat(there.States...), slices.Concat(here.States...), 1e-9)
		lengths := func(run train.Run[float64]) (longest []float64) {
			for _, landmark := range run.Landmarks {
				longest = append(longest, landmark.Longest)
			}
			return longest
		}
		wantClose(t, name+"'s longest steps", lengths(there), lengths(here), 1e-6)

		// One step at a time, and with no stored state to land on, it ends on the same bits.
		path := train.NewPath(nil, there.With(rows))
		must(0, path.Walk(func(*train.Segment[float64]) error { return nil }))
		if !slices.Equal(path.Position().State, there.States[len(there.Checkpoints)]) {
			t.Errorf("a replay of %s ends elsewhere", name)
		}
	}
}

func TestGoroutinesShareViewsAndWorkers(t *testing.T) {
	t.Parallel()
	rows, pool := examples(3, true), newPool(t, "convolutional", `{"outputs": 3}`)
	pool.Size, pool.Recipe.Threads = 2, 2
	network := worker.New[float32](must(worker.Open(pool, rows, nn.CrossEntropy, true)))
	view := network.On(nil, rows)
	answer := func(step int) []float64 {
		next := make([]float32, len(network.Start()))
		view.(nn.StepView[float32]).StepGradient(nil, network.Start(), 0, step, next)
		return append(linalg.Convert[float64](next), view.Norms(nil, next, false).Rows...)
	}
	want := [][]float64{answer(0), answer(1), answer(2)}
	if slices.Equal(want[0], want[1]) {
		t.Error("two steps drop the same units")
	}
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			if !slices.Equal(answer(i%3), want[i%3]) {
				t.Errorf("step %d depends on the worker, or on what it was asked before", i%3)
			}
		})
	}
	group.Wait()
}

// firstFailure opens a module, and asks it for losses and a Hessian.
func firstFailure(pool *worker.Pool) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = cause.(nn.Failure).Err
		}
	}()
	if _, err := pool.Count(false); err != nil {
		return err
	}
	rows := examples(2, false)
	m, err := worker.Open(pool, rows, nn.Logistic, true)
	if err != nil {
		return err
	}
	network := worker.New[float32](m)
	view := network.On(nil, rows).(nn.CurvedView[float32])
	view.Evaluate(nil, network.Start())
	view.Hessian(nil, network.Start()).Forms(nil, [][]float32{network.Start()})
	return nil
}

func TestFaultsAreExplained(t *testing.T) {
	for fault, wanted := range map[string][]string{
		"shape":         {"turned the shape [4, 12] into [4, 3], and the logistic loss on this data needs [4, 1]"},
		"mixing":        {"depend on the other rows"},
		"random":        {"change from call to call in eval mode"},
		"unseeded":      {"bias differs from one build to the next"},
		"frozen":        {"no trainable weights"},
		"large integer": {"prime holds 2147483647", "precision: float64"},
		"exit":          {"SystemExit: goodbye", `zoo.py", line`},
		"late":          {"ValueError: nine rows\nTraceback", `zoo.py", line`, `raise ValueError("nine rows")`},
		"memory":        {"ran out of memory: lower batch_size", `zoo.py", line`},
		"killed":        {"worker died (signal: killed", "a file may print"},
		"once":          {"once_differentiable, so it has no Hessian"},
		"device":        {"cannot use the device 'abacus'"},
		"name":          {"no class or function 'Absent'", "Tied, convolutional"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			pool := newPool(t, "Faulty", fmt.Sprintf(`{"fault": %q}`, fault))
			switch {
			case fault == "device":
				pool.Recipe.Device = "abacus"
			case fault == "name":
				pool.Recipe.Build = "Absent"
			case fault == "killed" && runtime.GOOS == "windows":
				t.Skip("Windows has no SIGKILL")
			}
			message := fmt.Sprint(firstFailure(pool))
			for _, words := range wanted {
				if !strings.Contains(message, words) || strings.Contains(message, "boundlab_worker") {
					t.Errorf("want %q in: %s", words, message)
				}
			}
		})
	}
}
