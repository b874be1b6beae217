package linalg

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

// kernels pairs each exported kernel with the loop it was made from, which uses package math.
func kernels[T Float]() map[string][2]any {
	return map[string][2]any{
		"Axpy": {Axpy[T], axpy[float64]}, "Scale": {Scale[T], scale[float64]}, "Add": {Add[T], add[float64]},
		"Mul": {Mul[T], mul[float64]}, "MulAdd": {MulAdd[T], mulAdd[float64]}, "Widen": {Widen[T], widen[float64]},
		"Exponential": {Exponential[T], exponential[float64]}, "Mix4": {Mix4[T], mix4[float64]},
		"MulShifted": {MulShifted[T], mulShifted[float64]}, "WeightedGap": {WeightedGap[T], weightedGap[float64]},
		"Shift": {Shift[T], shift[float64]}, "Matern": {Matern[T], matern[float64]}, "Couple": {Couple[T], couple[float64]},
		"Rectify": {Rectify[T], rectify[float64]}, "AddWherePositive": {AddWherePositive[T], addWherePositive[float64]},
		"AddMoments": {AddMoments[T], addMoments[float64]}, "AddAffine": {AddAffine[T], addAffine[float64]},
		"Affine2": {Affine2[T], affine2[float64]}, "Mix3": {Mix3[T], mix3[float64]}, "AddSum3": {AddSum3[T], addSum3[float64]},
		"WinogradEnd": {WinogradEnd[T], winogradEnd[float64]}, "WinogradMiddle": {WinogradMiddle[T], winogradMiddle[float64]},
		"WinogradOutput": {WinogradOutput[T], winogradOutput[float64]}, "WinogradSignal": {WinogradSignal[T], winogradSignal[float64]},
		"WinogradFilter": {WinogradFilter[T], winogradFilter[float64]},
		"Dot":            {Dot[T], dot[float64]}, "Manhattan": {Manhattan[T], manhattan[float64]},
		"Decay": {Decay[T], decay[float64]}, "SoftplusFromDecay": {SoftplusFromDecay[T], softplusFromDecay[float64]}, "Tanh": {Tanh[T], tanh[float64]}, "Relu": {Relu[T], relu[float64]},
		"ErrorFunction": {ErrorFunction[T], errorFunction[float64]}, "Gelu": {Gelu[T], gelu[float64]},
	}
}

func TestLoops(t *testing.T) { bothPrecisions(t, testLoops[float32], testLoops[float64]) }

func testLoops[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for name, pair := range kernels[T]() {
		kernel, reference := reflect.ValueOf(pair[0]), reflect.ValueOf(pair[1])
		for _, n := range []int{0, 1, 3, 8, 15, 33, 70, sumRun + 9} {
			var args, exact []reflect.Value
			for parameter := range kernel.Type().Ins() {
				if parameter.Kind() != reflect.Slice {
					args, exact = append(args, reflect.ValueOf(T(0.75))), append(exact, reflect.ValueOf(0.75))
					continue
				}
				x := random[T](rng, 1, n+1, false).Data // one more, which must stay as it is
				if name == "SoftplusFromDecay" && len(args) == 1 {
					decay(x, x, -1)
				}
				args, exact = append(args, reflect.ValueOf(x[:n])), append(exact, reflect.ValueOf(Convert[float64](x)[:n]))
			}
			check := func(got, want float64, terms int) {
				if !(math.Abs(got-want) <= 16*Epsilon[T]()*max(float64(terms), math.Abs(want))) {
					t.Fatalf("%s, length %d: got %g, want %g", name, n, got, want)
				}
			}
			if got, want := kernel.Call(args), reference.Call(exact); len(got) > 0 {
				check(got[0].Float(), want[0].Float(), n)
			}
			for a, arg := range args {
				for i := 0; arg.Kind() == reflect.Slice && i <= n; i++ {
					check(arg.Slice(0, n+1).Index(i).Float(), exact[a].Slice(0, n+1).Index(i).Float(), 1)
				}
			}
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
		"tanh":     {Tanh[T], math.Tanh},
		"erf":      {ErrorFunction[T], math.Erf},
		"softplus": {func(h, s []T) { Decay(s, h, -1); SoftplusFromDecay(h, s, 1) }, func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }},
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
