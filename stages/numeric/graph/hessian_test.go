package graph

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/data"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
	"github.com/boundlab/boundlab/stages/numeric/nn"
)

// direction returns a random list of weights, with zeros for the buffers.
func (s *randomStack) direction() (direction []float64) {
	for _, a := range s.Arrays() {
		for range a.Size() {
			direction = append(direction, 0)
			if !a.Fixed {
				direction[len(direction)-1] = s.rng.NormFloat64()
			}
		}
	}
	return direction
}

// hessianAlong returns H·v as a list of weights, and vᵀHv.
func hessianAlong[T linalg.Float](par linalg.Parallel, s *randomStack, e data.Examples, direction []float64,
) ([]float64, float64) {
	net := NewNetwork[T](s.Graph, nn.CrossEntropy, s.weights)
	hessian, v := net.On(par, e).(nn.CurvedView[T]).Hessian(par, net.Start()), net.State(direction)
	for i := net.Trainable(); i < len(v); i++ {
		v[i] = T(math.NaN()) // It must be ignored.
	}
	product := slices.Repeat([]T{T(math.NaN())}, len(v))
	hessian.Times(par, v, product)
	return linalg.Convert[float64](net.Weights(par, product)), hessian.Forms(par, [][]T{v})[0]
}

// The step is so short that no ReLU switches within it.
func TestTheHessianIsTheDerivativeOfTheOraclesGradient(t *testing.T) {
	const step = 1e-8
	for seed := range stacks() / 2 {
		s := newRandomStack(t, seed)
		examples, rows := s.examples(3)
		direction := s.direction()
		moved := func(by float64) []float64 {
			weights := slices.Clone(s.weights)
			floats.AddScaled(weights, by, direction)
			return s.plain.MeanGradient(weights, rows)
		}
		want := moved(step)
		floats.Sub(want, moved(-step))
		floats.Scale(1/(2*step), want)

		check := func(precision string, tolerance float64, product []float64, form float64) {
			s.wantClose(t, "the product in "+precision, product, want, tolerance)
			size := floats.Norm(want, 2) * floats.Norm(direction, 2)
			if miss := math.Abs(form - floats.Dot(want, direction)); !(miss <= tolerance*size) {
				t.Errorf("%v: the form in %s is %g, want %g", s.story, precision, form, floats.Dot(want, direction))
			}
		}
		product, form := hessianAlong[float64](nil, s, examples, direction)
		check("float64", 1e-6, product, form)
		product, form = hessianAlong[float32](nil, s, examples, direction)
		check("float32", 2e-3, product, form)
	}
}

func TestTheHessianOfManyRowsIsTheMeanOfTheirs(t *testing.T) {
	for seed := range stacks() / 40 {
		s := newRandomStack(t, seed+1)
		net := NewNetwork[float64](s.Graph, nn.CrossEntropy, s.weights).(*network[float64])
		examples, _ := s.examples(2*net.pieceRows() + 7)
		direction, n := s.direction(), examples.Len()
		product, form := hessianAlong[float64](threads, s, examples, direction)
		alone, formAlone := hessianAlong[float64](nil, s, examples, direction)
		if !slices.Equal(product, alone) || form != formAlone {
			t.Errorf("%v: threads change a result", s.story)
		}
		mean := make([]float64, len(product))
		for from := 0; from < n; from += groupRows {
			rows := examples.Slice(from, from+groupRows)
			part, _ := hessianAlong[float64](nil, s, rows, direction)
			floats.AddScaled(mean, float64(rows.Len())/float64(n), part)
		}
		s.wantClose(t, fmt.Sprint("the product on ", n, " rows"), product, mean, 1e-12)
		s.wantClose(t, "the form", []float64{form}, []float64{floats.Dot(mean, direction)}, 1e-10)
	}
}
