package linalg

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// A testedLoop is an exported kernel and the loop that it was made from, which uses package math.
type testedLoop struct {
	name              string
	kernel, reference any
}

func TestLoops(t *testing.T) { bothPrecisions(t, testLoops[float32], testLoops[float64]) }

func testLoops[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, loop := range allLoops[T]() {
		name := loop.name
		kernel, reference := reflect.ValueOf(loop.kernel), reflect.ValueOf(loop.reference)
		for _, n := range []int{0, 1, 3, 8, 15, 16, 33, 70, 95, sumRun + 9} {
			if kernel.Type().In(0) == reflect.TypeFor[Extent]() {
				testByRow[T](t, rng, loop, n)
				continue
			}
			var args, exact []reflect.Value
			for parameter := range kernel.Type().Ins() {
				if parameter.Kind() != reflect.Slice {
					args, exact = append(args, reflect.ValueOf(T(0.75))), append(exact, reflect.ValueOf(0.75))
					continue
				}
				x := guard(t, random[T](rng, 1, n, false)).Data
				if name == "SoftplusFromDecay" && len(args) == 1 {
					decay(x, x, -1)
				}
				args, exact = append(args, reflect.ValueOf(x)), append(exact, reflect.ValueOf(Convert[float64](x)))
			}
			check := func(got, want float64, terms int) {
				if math.IsNaN(got) && math.IsNaN(want) { // the root of a negative operand
					return
				}
				if !(math.Abs(got-want) <= 16*Epsilon[T]()*max(float64(terms), math.Abs(want))) {
					t.Fatalf("%s, length %d: got %g, want %g", name, n, got, want)
				}
			}
			if got, want := kernel.Call(args), reference.Call(exact); len(got) > 0 {
				check(got[0].Float(), want[0].Float(), n)
			}
			for a, arg := range args {
				for i := 0; arg.Kind() == reflect.Slice && i < n; i++ {
					check(arg.Index(i).Float(), exact[a].Index(i).Float(), 1)
				}
			}
		}
	}
}

// testByRow gives each operand a stride of its own, and whole numbers, so that codes and ties occur.
// What lies between the rows must stay as it is.
func testByRow[T Float](t *testing.T, rng *rand.Rand, loop testedLoop, cols int) {
	lines, rows, kernel := 1+cols%3, 1+cols%4, reflect.ValueOf(loop.kernel)
	args := []reflect.Value{reflect.ValueOf(Extent{lines, rows, cols})}
	var got []Strided[T]
	var want [][]float64
	for parameter := range kernel.Type().Ins() {
		if parameter == reflect.TypeFor[T]() {
			args = append(args, reflect.ValueOf(T(2)))
		}
		if parameter != reflect.TypeFor[Strided[T]]() {
			continue
		}
		stride := cols + rng.IntN(20)
		m := Strided[T]{Stride: stride, LineStride: rows*stride + rng.IntN(20)}
		m.Data = guard(t, New[T](1, (lines-1)*m.LineStride+(rows-1)*stride+cols)).Data
		for i := range m.Data {
			m.Data[i] = T(rng.IntN(5) - 1)
		}
		args, got = append(args, reflect.ValueOf(m)), append(got, m)
		want = append(want, Convert[float64](m.Data))
	}
	kernel.Call(args)
	args = args[1:]
	for row := range lines * rows {
		for i := range args {
			args[i] = reflect.ValueOf(2.0)
			if i < len(want) {
				args[i] = reflect.ValueOf(want[i][row/rows*got[i].LineStride+row%rows*got[i].Stride:][:cols])
			}
		}
		reflect.ValueOf(loop.reference).Call(args)
	}
	for i := range got {
		if !slices.Equal(Convert[float64](got[i].Data), want[i]) {
			t.Fatalf("%s, %d × %d: operand %d is %v, want %v", loop.name, rows, cols, i, got[i].Data, want[i])
		}
	}
}

func TestActivationsKeepRelativeAccuracy(t *testing.T) {
	bothPrecisions(t, testRelativeAccuracy[float32], testRelativeAccuracy[float64])
}

func testRelativeAccuracy[T Float](t *testing.T) {
	for name, f := range map[string]struct {
		kernel func(h, slope []T)
		exact  func(float64) float64
	}{
		"tanh": {Tanh[T], math.Tanh},
		"erf":  {ErrorFunction[T], math.Erf},
		"softplus": {
			func(h, s []T) { Decay(s, h, -1); SoftplusFromDecay(h, s, 1) },
			func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
		},
	} {
		for size := 1e-12; size < 1e12; size *= 1.1 {
			for _, x := range []T{T(size), T(-size)} {
				h := []T{x}
				f.kernel(h, []T{0})
				if want := f.exact(float64(x)); !(math.Abs(float64(h[0])-want) <= 100*Epsilon[T]()*math.Abs(want)+1e-37) {
					t.Fatalf("%s(%g) = %g, want %g", name, x, h[0], want)
				}
			}
		}
	}
}
