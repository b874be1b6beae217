package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/internal/numeric/oracle"
	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

const classes = 3

// A randomStack is one random network, as a graph and as the oracle's layers.
type randomStack struct {
	*Graph
	rng     *rand.Rand
	story   []string
	plain   oracle.Problem
	weights []float64
}

func (s *randomStack) pick(choices ...int) int { return choices[s.rng.IntN(len(choices))] }

func (s *randomStack) note(kind string, settings ...any) string {
	s.story = append(s.story, fmt.Sprint(kind, settings))
	return fmt.Sprint(len(s.story))
}

// window returns one that fits x, with at most so much padding for its size.
func (s *randomStack) window(x Value, padding func(size int) int) Window {
	if min(x.Height, x.Width) > 1 && s.rng.IntN(5) == 0 {
		return Window{Size: 2, Stride: 2}
	}
	for {
		size := s.pick(1, 2, 2, 3, 3, 3, 4, 5)
		w := Window{Size: size, Stride: s.pick(1, 1, 2, 3, size), Padding: s.rng.IntN(padding(size) + 1)}
		if size <= min(x.Height, x.Width)+2*w.Padding {
			return w
		}
	}
}

// linear keeps the shape of x, apart from its channels.
func (s *randomStack) linear(x Value, channels int) (Value, oracle.Layer) {
	bias, size := s.pick(0, 1) == 1, s.pick(1, 3)
	if x.Flat {
		return s.Dense(s.note("dense", channels, bias), x, channels, bias), oracle.Dense(channels, bias)
	}
	w := Window{Size: size, Stride: 1, Padding: size / 2}
	return s.Conv(s.note("conv", channels, w, bias), x, channels, w, bias), oracle.Conv(channels, size, 1, size/2, bias)
}

// keeping applies a layer that keeps the shape.
func (s *randomStack) keeping(x Value) (Value, oracle.Layer) {
	activation := func(name string) oracle.Layer {
		s.note(name)
		return oracle.Activate(oracle.Activation{Name: name, Sharpness: 2})
	}
	switch choice := s.rng.IntN(12); {
	case choice == 0:
		return s.Softplus(x, 2), activation("softplus")
	case choice == 1:
		return s.Tanh(x), activation("tanh")
	case choice == 2:
		return s.Erf(x), activation("erf")
	case choice == 3:
		return s.GELU(x), activation("gelu")
	case choice <= 5:
		return s.BatchNorm(s.note("batch_norm"), x), oracle.BatchNorm
	case choice == 6 && x.Size() > 2:
		return s.LayerNorm(s.note("layer_norm"), x), oracle.LayerNorm
	case choice == 7 && x.Size() > 4:
		groups := 2 - x.Channels%2
		return s.GroupNorm(s.note("group_norm", groups), x, groups), oracle.GroupNorm(groups)
	}
	return s.ReLU(x), activation("relu")
}

func (s *randomStack) residual(x Value) (Value, oracle.Layer) {
	s.note("residual")
	channels := s.pick(x.Channels, x.Channels, 4)
	main, before := s.keeping(x)
	main, linear := s.linear(main, channels)
	main, after := s.keeping(main)
	s.note("shortcut")
	shortcut := oracle.Sequence()
	if channels != x.Channels {
		x, shortcut = s.linear(x, channels)
	}
	s.note("sum")
	return s.Sum(main, x), oracle.Residual(oracle.Sequence(before, linear, after), shortcut)
}

func (s *randomStack) layer(x Value) (Value, oracle.Layer) {
	channels := s.pick(2, 3, 4, 6, 16, 19)
	switch choice := s.rng.IntN(10); {
	case choice <= 2:
		return s.keeping(x)
	case choice == 3:
		return s.residual(x)
	case choice == 4 || x.Flat:
		return s.linear(x, channels)
	case choice <= 6:
		w, bias := s.window(x, func(size int) int { return size }), s.pick(0, 1) == 1
		name := s.note("conv", channels, w, bias)
		return s.Conv(name, x, channels, w, bias), oracle.Conv(channels, w.Size, w.Stride, w.Padding, bias)
	case choice == 7:
		w := s.window(x, func(size int) int { return size / 2 })
		s.note("avg_pool", w)
		return s.AvgPool(x, w), oracle.AvgPool(w.Size, w.Stride, w.Padding)
	}
	w := s.window(x, func(size int) int { return size / 2 })
	s.note("max_pool", w)
	return s.MaxPool(x, w), oracle.MaxPool(w.Size, w.Stride, w.Padding)
}

func newRandomStack(t *testing.T, seed int) *randomStack {
	s := &randomStack{rng: rand.New(rand.NewPCG(uint64(seed), 1))}
	input := Image(s.pick(1, 2, 3), 3+s.rng.IntN(6), 3+s.rng.IntN(5))
	if seed%6 == 0 {
		input = Flat(7)
	}
	s.Graph = New(input)
	s.note("input", input)
	x, layers := s.Input(), []oracle.Layer(nil)
	push := func(y Value, layer oracle.Layer) { x, layers = y, append(layers, layer) }
	for range 2 + s.rng.IntN(4) {
		push(s.layer(x))
	}
	if !x.Flat && s.pick(0, 1) == 1 {
		s.note("global_pool")
		push(s.GlobalPool(x), oracle.GlobalPool)
	}
	s.note("flatten")
	push(s.Flatten(x), oracle.Flatten)
	for range s.rng.IntN(3) {
		push(s.layer(x))
	}
	push(s.linear(x, classes))
	if err := s.Finish(x, classes); err != nil {
		t.Fatal(s.story, err)
	}
	network := oracle.Stack{
		Channels: input.Channels, Height: input.Height, Width: input.Width, Layer: oracle.Sequence(layers...),
	}
	s.plain = oracle.Problem{Network: network, Loss: "cross_entropy", Classes: classes}
	// The normalizations start as the identity, which would hide mistakes.
	s.weights = s.Draw(s.rng)
	for i := range s.weights {
		s.weights[i] += 0.2 * (s.rng.Float64() - 0.5)
	}
	return s
}

func (s *randomStack) examples(n int) (data.Examples, []oracle.Row) {
	input := s.Input()
	e := data.Examples{Inputs: &data.Inputs{Width: input.Size()}, Rows: data.Range(0, n), Classes: classes}
	rows := make([]oracle.Row, n)
	for i := range rows {
		for range input.Size() {
			rows[i].X = append(rows[i].X, s.rng.NormFloat64())
		}
		rows[i].Y = float64(s.rng.IntN(classes))
		e.Inputs.Numbers, e.Targets = append(e.Inputs.Numbers, rows[i].X...), append(e.Targets, rows[i].Y)
	}
	return e, rows
}

func (s *randomStack) wantClose(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if miss, size := floats.Distance(got, want, 2), floats.Norm(want, 2); !(miss <= tolerance*size) {
		t.Errorf("%v: %s is off by %.1e", s.story, what, miss/size)
	}
}

func stacks() int {
	if testing.Short() {
		return 40
	}
	return 200
}

func TestRandomStacksAgreeWithTheOracle(t *testing.T) {
	defer func(before int64) { blockBytes = before }(blockBytes)
	var stories strings.Builder
	for seed := range stacks() {
		s := newRandomStack(t, seed)
		fmt.Fprint(&stories, s.story)
		blockBytes = int64(s.pick(1, 20_000, 1<<28)) // so that some kernels are cut into blocks
		examples, rows := s.examples(5)
		gradients := s.plain.Gradients(s.weights, rows)
		againstOracle[float64](t, s, examples, s.plain.Losses(s.weights, rows), gradients, 1e-10)
		againstOracle[float32](t, s, examples, s.plain.Losses(s.weights, rows), gradients, 5e-4)
	}
	const kinds = "dense conv max_pool avg_pool global_pool batch_norm group_norm layer_norm residual relu softplus " +
		"tanh erf gelu"
	for kind := range strings.FieldsSeq(kinds) {
		if !strings.Contains(stories.String(), kind) {
			t.Errorf("no stack has %s", kind)
		}
	}
}

func againstOracle[T linalg.Float](
	t *testing.T, s *randomStack, e data.Examples, losses []float64, gradients [][]float64, tolerance float64,
) {
	check := func(what string, got, want []float64) {
		t.Helper()
		s.wantClose(t, fmt.Sprintf("%s in %T", what, T(0)), got, want, tolerance)
	}
	net, n := NewNetwork[T](s.Graph, nn.CrossEntropy, s.weights), e.Len()
	view, state := net.On(nil, e).(nn.KernelView[T]), net.Start()
	check("the list of weights", linalg.Convert[float64](net.Weights(nil, state)), s.weights)
	check("the loss", view.Evaluate(nil, state).Losses, losses)

	mean, diagonal, kernel := make([]float64, len(state)), make([]float64, n), linalg.New[float64](n, n)
	for i, gradient := range gradients {
		floats.AddScaled(mean, 1/float64(n), gradient)
		for j, other := range gradients {
			kernel.Row(i)[j] = floats.Dot(gradient, other)
		}
		diagonal[i] = kernel.Row(i)[i]
	}
	gradient := slices.Clone(state)
	view.Gradient(nil, state, 1, gradient)
	check("the gradient", linalg.Convert[float64](net.Weights(nil, gradient)), mean)
	norms := view.Norms(nil, state, true)
	check("the rows' norms", norms.Rows, diagonal)
	check("the rows' norms alone", view.Norms(nil, state, false).Rows, diagonal)
	squared := floats.Dot(mean, mean)
	check("the mean's norm", []float64{norms.OfMean, view.SquaredGradientNorm(nil, state)}, []float64{squared, squared})

	whole, part := linalg.New[T](n, n), linalg.New[T](n, 2)
	view.Kernel(nil, state, view, whole)
	check("the kernel", linalg.Convert[float64](whole.Data), kernel.Data)
	view.Kernel(nil, state, net.On(nil, e.Slice(1, 3)), part)
	check("the kernel with other rows", linalg.Convert[float64](part.Data), kernel.Block(0, n, 1, 3).Clone().Data)
}

// trainingLoss is the mean loss as a step of training sees it.
func trainingLoss(n *network[float64], e data.Examples, state []float64) float64 {
	p := n.prepare(nil, compile(n.Graph, mode{training: true}), state)
	defer p.release()
	fit := nn.NewFit(e.Len())
	p.newPass(nil, nil).run(e, fit)
	return floats.Sum(fit.Losses) / float64(e.Len())
}

func TestEveryArrayAgreesWithFiniteDifferences(t *testing.T) {
	for seed := range stacks() {
		s := newRandomStack(t, seed)
		examples, _ := s.examples(groupRows + 3)
		net := NewNetwork[float64](s.Graph, nn.CrossEntropy, s.weights).(*network[float64])
		view, state, gradient := net.On(nil, examples), net.Start(), make([]float64, len(s.weights))
		check := func(mode string, loss func(state []float64) float64) {
			for _, a := range s.arrays {
				if a.Fixed {
					continue
				}
				at := a.stateOffset + s.rng.IntN(a.Size())
				moved := func(change float64) float64 {
					changed := slices.Clone(state)
					changed[at] += change
					return loss(changed)
				}
				if want := (moved(1e-7) - moved(-1e-7)) / 2e-7; !(math.Abs(gradient[at]-want) <= 1e-6*max(1, math.Abs(want))) {
					t.Errorf("%v, %s: %s has the gradient %g, want %g", s.story, mode, a.Name, gradient[at], want)
				}
			}
		}
		view.Gradient(nil, state, 1, gradient)
		check("scored", func(state []float64) float64 { return view.Loss(nil, state) })
		if stepping, ok := view.(nn.StepView[float64]); ok {
			stepping.StepGradient(nil, state, 0, 0, gradient)
			check("in training", func(state []float64) float64 { return trainingLoss(net, examples, state) })
		}
	}
}

func threads(n int, body func(int)) {
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() { body(n - 1 - i) })
	}
	running.Wait()
}

// Many rows take several pieces, groups and tiles.
// Their results must be those of the rows one at a time, whatever the threads.
func TestManyRowsOnManyThreads(t *testing.T) {
	for seed := range stacks() / 20 {
		s := newRandomStack(t, seed)
		net := NewNetwork[float64](s.Graph, nn.CrossEntropy, s.weights).(*network[float64])
		examples, _ := s.examples(net.gradientRows() + 7)
		n, state, view := examples.Len(), net.Start(), net.On(nil, examples).(nn.KernelView[float64])
		results := func(par linalg.Parallel) (losses, gradient, norms, kernel, step []float64) {
			gradient, kernel, step = make([]float64, len(state)), make([]float64, n*n), make([]float64, len(state))
			view.Gradient(par, state, 1, gradient)
			view.Kernel(par, state, view, linalg.Shape(kernel, n, n))
			if stepping, ok := view.(nn.StepView[float64]); ok {
				stepping.StepGradient(par, state, 0, 0, step)
			}
			all := view.Norms(par, state, true)
			return view.Evaluate(par, state).Losses, gradient, append(all.Rows, all.OfMean), kernel, step
		}
		losses, gradient, norms, kernel, step := results(threads)
		if !slices.Equal(slices.Concat(losses, gradient, norms, kernel, step), slices.Concat(results(nil))) {
			t.Errorf("%v: threads change a result", s.story)
		}

		each, mean := linalg.New[float64](n, len(state)), make([]float64, len(state))
		var wantLosses, wantNorms []float64
		for i := range n {
			one := net.On(nil, examples.Slice(i, i+1))
			one.Gradient(nil, state, 1, each.Row(i))
			floats.AddScaled(mean, 1/float64(n), each.Row(i))
			wantLosses, wantNorms = append(wantLosses, one.Loss(nil, state)),
				append(wantNorms, floats.Dot(each.Row(i), each.Row(i)))
		}
		gram := linalg.New[float64](n, n)
		linalg.Gemm(nil, 1, each, each.T(), 0, gram)
		s.wantClose(t, "the loss", losses, wantLosses, 1e-12)
		s.wantClose(t, "the gradient", gradient, mean, 1e-12)
		s.wantClose(t, "the norms", norms, append(wantNorms, floats.Dot(mean, mean)), 1e-12)
		s.wantClose(t, "the kernel", kernel, gram.Data, 1e-12)
	}
}

func TestBatchNormKeepsTheVarianceBesideALargeMean(t *testing.T) {
	g := New(Flat(1))
	if err := g.Finish(g.BatchNorm("0", g.Input()), 1); err != nil {
		t.Fatal(err)
	}
	inputs := &data.Inputs{Width: 1, Numbers: []float64{100_001, 100_002, 100_003}}
	examples := data.Examples{Inputs: inputs, Rows: data.Range(0, 3), Targets: make([]float64, 3)}
	net, next := NewNetwork[float32](g, nn.Squared, []float64{1, 0, 0, 3, 7}), make([]float32, 5)
	net.On(nil, examples).(nn.StepView[float32]).StepGradient(nil, net.Start(), 0, 0, next)
	if want := []float32{10_000.2, 0.9*3 + 0.1*1, 8}; !slices.Equal(next[2:], want) {
		t.Errorf("the buffers are %v, want %v", next[2:], want)
	}
}

func TestAKernelsMemoryIsBounded(t *testing.T) {
	g := New(Image(64, 8, 8))
	x := g.Conv("0", g.Input(), 64, Window{Size: 5, Stride: 1}, true)
	if err := g.Finish(g.Dense("2", g.Flatten(x), 1, true), 1); err != nil {
		t.Fatal(err)
	}
	net := NewNetwork[float32](g, nn.Squared, make([]float64, g.size))
	if many, more := net.Footprint(1e4).Kernel, net.Footprint(1e6).Kernel; many != more || more > 3*blockBytes {
		t.Errorf("it takes %d bytes for 10,000 rows, and %d for a million", many, more)
	}
}

func TestInitialWeightsAreDrawnAsPyTorchs(t *testing.T) {
	g := New(Image(4, 3, 3))
	x := g.BatchNorm("1", g.Conv("0", g.Input(), 400, Window{Size: 3, Stride: 1}, true))
	if err := g.Finish(g.Dense("4", g.LayerNorm("3", g.Flatten(x)), 500, true), 500); err != nil {
		t.Fatal(err)
	}
	ranges := map[string][2]float64{
		"0.weight": {-1. / 6, 1. / 6}, "0.bias": {-1. / 6, 1. / 6}, "4.weight": {-0.05, 0.05}, "4.bias": {-0.05, 0.05},
		"1.weight": {1, 1}, "1.running_var": {1, 1}, "3.weight": {1, 1},
	}
	weights := g.Draw(rand.New(rand.NewPCG(1, 2)))
	for _, a := range g.Arrays() {
		own, want := weights[:a.Size()], ranges[a.Name]
		low, high, slack := slices.Min(own), slices.Max(own), (want[1]-want[0])/50
		if low < want[0] || low > want[0]+slack || high > want[1] || high < want[1]-slack {
			t.Errorf("%s is from %g to %g, want %v", a.Name, low, high, want)
		}
		weights = weights[a.Size():]
	}
}
