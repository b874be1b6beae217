package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

func examples(rng *rand.Rand, n, width, classes int, density float64) data.Examples {
	e := data.Examples{
		Inputs: &data.Inputs{Width: width, Numbers: make([]float64, n*width)}, Rows: data.Range(0, n), Classes: classes,
	}
	for i := range e.Inputs.Numbers {
		if rng.Float64() < density {
			e.Inputs.Numbers[i] = rng.NormFloat64()
		}
	}
	for range n {
		e.Targets = append(e.Targets, float64(rng.IntN(max(classes, 2))))
	}
	return e
}

func gradient(a Architecture, loss nn.Loss, weights []float64, e data.Examples) []float64 {
	net := New[float64](a, loss, weights)
	g := slices.Repeat([]float64{math.NaN()}, len(net.Start()))
	net.On(nil, e).Gradient(nil, net.Start(), 1, g)
	return net.Weights(nil, g)
}

var activations = []nn.Activation{
	{Kind: nn.Softplus, Sharpness: 3}, {Kind: nn.Tanh}, {Kind: nn.Erf}, {Kind: nn.GELU}, {Kind: nn.ReLU},
}

func TestGradientsAndKernels(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, activation := range activations {
		for _, task := range []struct {
			loss    nn.Loss
			classes int
		}{{nn.Logistic, 2}, {nn.Sigmoid, 2}, {nn.CrossEntropy, 3}, {nn.Squared, 0}, {nn.Squared, 2}, {nn.Squared, 3}} {
			widths := slices.Concat([]int{3}, []int{9, 4, 5}[:rng.IntN(4)], []int{task.loss.Outputs(task.classes)})
			a, e := Architecture{widths, activation, rng.IntN(2) == 0, rng.IntN(2) == 0}, examples(rng, 5, 3, task.classes, 1)
			weights := a.Draw(rng)
			floats.AddConst(0.05, weights) // so that biases are not zero
			numeric := fd.Gradient(nil, func(w []float64) float64 {
				net := New[float64](a, task.loss, w)
				return stat.Mean(net.On(nil, e).Evaluate(nil, net.Start()).Losses, nil)
			}, weights, &fd.Settings{Formula: fd.Central})
			if !floats.EqualApprox(gradient(a, task.loss, weights, e), numeric, 1e-6) {
				t.Errorf("%+v, %s: the gradient differs from finite differences", a, task.loss)
			}
			checkKernel(t, a, task.loss, weights, e)
		}
	}
}

func checkKernel(t *testing.T, a Architecture, loss nn.Loss, weights []float64, e data.Examples) {
	net := New[float64](a, loss, weights)
	view, state := net.On(nil, e).(nn.FactoredView[float64]), net.Start()
	terms, want := view.Tangent(nil, state, new(linalg.Scratch[float64])), nn.Norms{Rows: make([]float64, e.Len())}
	for i := range e.Len() {
		for j := range e.Len() {
			got, product := 0.0, floats.Dot(gradient(a, loss, weights, e.Slice(i, i+1)),
				gradient(a, loss, weights, e.Slice(j, j+1)))
			for _, term := range terms {
				inputs := 1.0
				if term.Input.Rows > 0 {
					inputs = term.Scale*floats.Dot(term.Input.Row(i), term.Input.Row(j)) + term.Shift
				}
				got += inputs * floats.Dot(term.Delta.Row(i), term.Delta.Row(j))
			}
			if math.Abs(got-product) > 1e-11*max(1, math.Abs(product)) {
				t.Fatalf("%+v, %s: K(%d, %d) is %g, and the gradients' product %g", a, loss, i, j, got, product)
			}
			if want.OfMean += product / float64(e.Len()*e.Len()); i == j {
				want.Rows[i] = product
			}
		}
	}
	if got := view.Norms(nil, state, true); !floats.EqualApprox(append(got.Rows, got.OfMean),
		append(want.Rows, want.OfMean), 1e-11) {
		t.Errorf("%+v, %s: the norms are %+v, want %+v", a, loss, got, want)
	}
}

// Sparse inputs, the span of the rows and weights for repeats are shortcuts: they must give what single dense rows do.
func TestShortcuts(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct {
		rows, width int
		density     float64
	}{{300, 310, 0.1}, {40, 310, 0.1}, {300, 310, 1}, {1030, 1024, 1}} {
		a, density := Architecture{[]int{c.width, 21, 1}, nn.Activation{Kind: nn.Softplus, Sharpness: 10}, true, true}, c.density
		e, weights := examples(rng, c.rows, c.width, 2, density), a.Draw(rng)
		e.Rows[0], e.Targets[0] = e.Rows[1], e.Targets[1]
		want := slices.Clone(weights)
		for i := range e.Len() {
			floats.AddScaled(want, -2/float64(e.Len()), gradient(a, nn.Logistic, weights, e.Slice(i, i+1)))
		}
		net := New[float64](a, nn.Logistic, weights)
		coordinates, own := net.(nn.Specializer[float64]).Specialize(nil, e, 1e-13)
		plain := net.On(nil, e).(*view[float64]).plain
		_, isSparse := plain.(sparseInputs[float64])
		if c.rows <= bandRows {
			_, isSparse = plain.(sparseBatch[float64])
		}
		if _, isSpan := coordinates.(*span[float64]); isSparse != (density < 1) ||
			isSpan != (!isSparse || c.rows <= fewRows) {
			t.Fatalf("density %g: sparse is %v and span %v", density, isSparse, isSpan)
		}
		state := make([]float64, len(coordinates.Start()))
		own.Gradient(nil, coordinates.Start(), -2, state)
		floats.Add(state, coordinates.Start())
		if !floats.EqualApprox(coordinates.Weights(nil, state), want, 1e-12) {
			t.Errorf("density %g: a step gives other weights", density)
		}
		stepped := New[float64](a, nn.Logistic, want)
		for _, others := range []data.Examples{examples(rng, 4, c.width, 2, 1), e.Slice(0, 290), e.Slice(5, 9)} {
			got := coordinates.On(nil, others).Evaluate(nil, state).Losses
			if !floats.EqualApprox(got, stepped.On(nil, others).Evaluate(nil, stepped.Start()).Losses, 1e-12) {
				t.Errorf("%+v: %d other rows see other losses", c, others.Len())
			}
		}
		second := make([]float64, len(state)) // on many rows this gradient is tracked
		own.Gradient(nil, state, 1, second)
		floats.Add(second, coordinates.Start())
		if !floats.EqualApprox(coordinates.Weights(nil, second),
			floats.AddTo(want, gradient(a, nn.Logistic, want, e), weights), 1e-9) {
			t.Errorf("%+v: the next gradient differs", c)
		}
	}
}

func TestSparseImagesGiveWhatSingleRowsDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	images := func() data.Examples {
		e := examples(rng, 12, 100, 2, 0)
		e.Inputs = &data.Inputs{
			Width: 100, Pixels: make([]byte, 1200), Side: 10, Mean: []float64{0}, Deviation: []float64{255},
		}
		for range 100 {
			e.Inputs.Pixels[rng.IntN(1200)] = byte(rng.IntN(256))
		}
		return e
	}
	a, first := Architecture{Widths: []int{100, 7, 1}, Activation: nn.Activation{Kind: nn.Tanh}}, images()
	net := New[float64](a, nn.Logistic, a.Draw(rng))
	losses := func(e data.Examples) []float64 { return net.On(nil, e).Evaluate(nil, net.Start()).Losses }
	for turn, e := range []data.Examples{first, first.Pick(rng.Perm(12)), first.Augment(rng), images(), first} {
		for i, together := range losses(e) {
			if alone := losses(e.Slice(i, i+1))[0]; math.Abs(together-alone) > 1e-12 {
				t.Errorf("turn %d, row %d: the loss is %v, and %v alone", turn, i, together, alone)
			}
		}
	}
}

func TestHalvesGiveWhatSingleRowsDo(t *testing.T) {
	const rows, side, planes = 50, 13, 3 // the cut falls within a plane
	const width = planes * side * side
	rng := rand.New(rand.NewPCG(7, 8))
	threads := func(n int, body func(int)) {
		var group sync.WaitGroup
		for i := range n {
			group.Go(func() { body(i) })
		}
		group.Wait()
	}
	a := Architecture{[]int{width, 90, 1}, nn.Activation{Kind: nn.Tanh}, true, true}
	weights := a.Draw(rng)
	net := New[float64](a, nn.Logistic, weights)
	for _, density := range []float64{0.1, 1} {
		numbers := examples(rng, rows, width, 2, density)
		images := numbers
		images.Inputs = &data.Inputs{
			Width: width, Side: side, Mean: make([]float64, planes), Deviation: []float64{50, 60, 70},
		}
		for _, x := range numbers.Inputs.Numbers {
			images.Inputs.Pixels = append(images.Inputs.Pixels, byte(50*math.Abs(x)))
		}
		for _, e := range []data.Examples{numbers, images} {
			want := make([]float64, len(weights))
			for i := range rows {
				floats.AddScaled(want, 1.0/rows, gradient(a, nn.Logistic, weights, e.Slice(i, i+1)))
			}
			batch, shared := net.On(threads, e).(*view[float64]), make([]float64, len(net.Start()))
			if _, halved := batch.plain.(*halves[float64]); !halved {
				t.Fatalf("density %g: the first layer is a %T", density, batch.plain)
			}
			batch.Gradient(threads, net.Start(), 1, shared)
			alone := gradient(a, nn.Logistic, weights, e)
			if !floats.EqualApprox(alone, want, 1e-12) {
				t.Errorf("density %g: the gradient is not the mean of the rows'", density)
			}
			if !slices.Equal(net.Weights(nil, shared), alone) {
				t.Errorf("density %g: threads change the gradient", density)
			}
		}
	}
}
