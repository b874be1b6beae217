package nasbench

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/graph"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
	"github.com/boundlab/boundlab/stages/numeric/train"
)

type reference struct {
	Arch                               string
	Cells, Channels, Side              int
	Names                              []string
	Losses, Gradient, Squares, Trained []float64
	OfMean                             float64
}

func wave(count int, rate float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = math.Sin(rate * float64((i+1)*(i+1)%100_003))
	}
	return values
}

func (r reference) build(t *testing.T) (g *graph.Graph, weights []float64, e data.Examples) {
	cell, err := ParseCell(r.Arch)
	if err != nil {
		t.Fatal(err)
	}
	g, n := graphOf(t, Architecture{cell, r.Cells, r.Channels, 3, r.Side, 10}), len(r.Losses)
	inputs := &data.Inputs{
		Width: 3 * r.Side * r.Side, Side: r.Side, Mean: make([]float64, 3), Deviation: []float64{255, 255, 255},
	}
	for _, x := range wave(n*inputs.Width, 0.1) {
		inputs.Pixels = append(inputs.Pixels, byte(127*x+128))
	}
	e = data.Examples{Inputs: inputs, Rows: data.Range(0, n), Classes: 10}
	for i := range n {
		e.Targets = append(e.Targets, float64(i%10))
	}
	weights = wave(count(g), 0.3)
	floats.Scale(0.3, weights)
	return g, weights, e
}

func graphOf(t *testing.T, a Architecture) *graph.Graph {
	g, err := a.Graph()
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func count(g *graph.Graph) (weights int) {
	for _, array := range g.Arrays() {
		weights += array.Size()
	}
	return weights
}

func references(t *testing.T) (cases []reference) {
	content, err := os.ReadFile("testdata/torch.json")
	if err := errors.Join(err, json.Unmarshal(content, &cases)); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	return cases
}

func TestAgainstPyTorch(t *testing.T) {
	for _, r := range references(t) {
		againstPyTorch[float64](t, r, 1e-9)
		againstPyTorch[float32](t, r, 5e-3)
	}
}

func againstPyTorch[T linalg.Float](t *testing.T, r reference, tolerance float64) {
	g, weights, e := r.build(t)
	check := func(what string, got, want []float64) {
		if miss := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(miss <= tolerance) {
			t.Errorf("%s in %T: %s is off by %.1e", r.Arch, T(0), what, miss)
		}
	}
	project := func(values []T) (projections []float64) {
		for i, array := range g.Arrays() {
			if array.Name != r.Names[i] {
				t.Fatalf("%s is named %s", r.Names[i], array.Name)
			}
			own := linalg.Convert[float64](values[:array.Size()])
			projections, values = append(projections, floats.Dot(own, wave(len(own), 0.7))), values[len(own):]
		}
		return projections
	}
	net := graph.NewNetwork[T](g, nn.CrossEntropy, weights)
	view := net.On(nil, e)
	state, gradient := net.Start(), make([]T, len(weights))
	check("the loss", view.Evaluate(nil, state).Losses, r.Losses)
	view.Gradient(nil, state, 1, gradient)
	check("the gradient", project(net.Weights(nil, gradient)), r.Gradient)
	norms := view.Norms(nil, state, true)
	check("the norms", norms.Rows, r.Squares)
	check("the mean's norm", []float64{norms.OfMean}, []float64{r.OfMean})

	run := train.Run[T]{Network: net, Examples: e, Schedule: train.Schedule{
		Time: 0.15, Checkpoints: []float64{0.15}, Stride: 0.05, BatchSize: 6, InOrder: true,
		Optimizer: train.SGD{Momentum: 0.9, Nesterov: true, WeightDecay: 0.01},
	}}
	if _, _, err := run.Train(nil, data.Examples{}, func(float64) {}); err != nil {
		t.Fatal(err)
	}
	before := project(net.Weights(nil, run.States[0]))
	change := func(after []float64) []float64 { return floats.SubTo(make([]float64, len(after)), after, before) }
	check("the change in three steps", change(project(net.Weights(nil, run.States[1]))), change(r.Trained))
}

func TestAgainstFiniteDifferences(t *testing.T) {
	for _, r := range references(t)[1:] {
		g, weights, e := r.build(t)
		net := graph.NewNetwork[float64](g, nn.CrossEntropy, weights)
		view, state, gradient := net.On(nil, e.Slice(0, 3)), net.Start(), make([]float64, len(weights))
		view.Gradient(nil, state, 1, gradient)
		end := 0
		for _, p := range g.Arrays() {
			end += p.Size()
			middle := end - p.Size() + p.Size()/2
			loss := func(change float64) float64 {
				moved := slices.Clone(state)
				moved[middle] += change
				return stat.Mean(view.Evaluate(nil, moved).Losses, nil)
			}
			if want := (loss(1e-7) - loss(-1e-7)) / 2e-7; math.Abs(gradient[middle]-want) > 1e-6 {
				t.Errorf("%s, %s: got %g, want %g", r.Arch, p.Name, gradient[middle], want)
			}
		}
	}
}

func TestEveryCell(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds 15,625 networks, and no kernel plays a part")
	}
	disconnected := 0
	for n := range Cells {
		cell, classes := NthCell(n), 10+90*(n%2)
		text := cell.String()
		want := 72_656 + 65*classes + 243_040*strings.Count(text, "conv_3x3") + 28_000*strings.Count(text, "conv_1x1")
		if got := count(graphOf(t, Architecture{cell, 5, 16, 3, 4, classes})); got != want {
			t.Fatalf("%s has %d parameters, want %d", text, got, want)
		}
		if parsed, err := ParseCell(text); parsed != cell {
			t.Fatalf("%s parses as %s, %v", text, parsed, err)
		}
		if !cell.Connected() {
			disconnected++
		}
	}
	// The edge 0→3 must be absent. Inclusion and exclusion over the paths 013, 023 and 0123 counts the rest.
	if want := 3125 - (2*16*125 + 64*25 - 3*256*5 + 1024); disconnected != want {
		t.Errorf("%d cells are disconnected, want %d", disconnected, want)
	}
}

func FuzzCell(f *testing.F) {
	f.Add(NthCell(1234).String())
	f.Fuzz(func(t *testing.T, text string) {
		if cell, err := ParseCell(text); err == nil && cell.String() != strings.Join(strings.Fields(text), "") {
			t.Fatalf("parsed as %s", cell)
		}
	})
}
