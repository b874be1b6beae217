package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func threads(n int, body func(int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { body(i) })
	}
	group.Wait()
}

// random returns a matrix with a padded stride.
func random[T Float](rng *rand.Rand, rows, cols int, transposed bool) Matrix[T] {
	if transposed {
		return random[T](rng, cols, rows, false).T()
	}
	m := New[T](rows, cols+3)
	for i := range m.Data {
		m.Data[i] = T(rng.NormFloat64())
	}
	return m.Block(0, rows, 1, cols+1)
}

func toGonum[T Float](m Matrix[T]) *mat.Dense {
	return mat.NewDense(m.Rows, m.Cols, Convert[float64](m.Clone().Data))
}

func wantClose[T Float](t *testing.T, what string, got Matrix[T], want mat.Matrix, terms int) {
	t.Helper()
	if !mat.EqualApprox(toGonum(got), want, 8*Epsilon[T]()*float64(terms+4)) {
		t.Fatalf("%s differs from gonum", what)
	}
}

func TestGemm(t *testing.T) { bothPrecisions(t, testGemm[float32], testGemm[float64]) }

func testGemm[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	sizes := []int{1, 2, 5, 6, 7, 8, 9, 15, 16, 17, 33, 81}
	shapes := [][3]int{{1025, 17, 3}, {7, 161, 385}, {130, 130, 130}}
	for range 150 {
		shapes = append(shapes, [3]int{sizes[rng.IntN(12)], sizes[rng.IntN(12)], sizes[rng.IntN(12)]})
	}
	for _, shape := range shapes {
		m, n, k := shape[0], shape[1], shape[2]
		a, b, c := random[T](rng, m, k, rng.IntN(2) == 0), random[T](rng, k, n, rng.IntN(2) == 0), random[T](rng, m, n, false)
		a, b, c = guard(t, a), guard(t, b), guard(t, c)
		beta := T(rng.IntN(3)) / 2
		var want, kept mat.Dense
		want.Mul(toGonum(a), toGonum(b))
		want.Scale(-2, &want)
		kept.Scale(float64(beta), toGonum(c))
		want.Add(&want, &kept)
		if beta == 0 {
			c.Data[0] = T(math.NaN())
		}
		serial, before := c.Clone(), slices.Clone(c.Data)
		Gemm(threads, -2, a, b, beta, c)
		wantClose(t, fmt.Sprint("product ", shape), c, &want, k)
		if Gemm(nil, -2, a, b, beta, serial); !slices.Equal(serial.Data, c.Clone().Data) {
			t.Fatalf("%v: threads change the result", shape)
		}
		if m > 1 && !slices.Equal(before[n:n+3], c.Data[n:n+3]) {
			t.Fatalf("%v: wrote between the rows", shape)
		}
	}
}

func TestSymmetric(t *testing.T) { bothPrecisions(t, testSymmetric[float32], testSymmetric[float64]) }

func testSymmetric[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, n := range []int{1, 15, 16, 17, 48, 49, 131} {
		a, c, half := random[T](rng, n, 2*n+9, false), random[T](rng, n, n, false), NewTriangle[T](n)
		var gram, solution mat.Dense
		gram.Mul(toGonum(a), toGonum(a).T())
		Syrk(threads, 1, a, 0, c)
		Mirror(threads, c)
		wantClose(t, "Syrk", c, &gram, a.Cols)

		for strip := range half.Strips() {
			GramStrip(strip, 1, a, 0, half.Strip(strip))
		}
		whole := New[T](n, n)
		for i := range whole.Data {
			whole.Data[i] = half.At(i/n, i%n)
		}
		wantClose(t, "Triangle", whole, &gram, a.Cols)

		x := random[T](rng, n, 1, false).Clone()
		if err := solution.Solve(&gram, toGonum(x)); err != nil || !Cholesky(threads, c) {
			t.Fatalf("n = %d: not positive definite (%v)", n, err)
		}
		CholeskySolve(c, x.Data)
		wantClose(t, "CholeskySolve", x, &solution, 1)

		if whole.Row(n - 1)[n-1] = -1; Cholesky(nil, whole) {
			t.Fatalf("n = %d: factored an indefinite matrix", n)
		}
	}
}

func TestTracker(t *testing.T) { bothPrecisions(t, testTracker[float32], testTracker[float64]) }

func testTracker[T Float](t *testing.T) {
	const n, calls, tolerance = 120, 300, 1e-4
	rng := rand.New(rand.NewPCG(9, 9))
	// the last has rank 1 but for rounding
	for decay, mostFull := range map[float64]int{0: calls + 3, 1: calls / 3, 30: calls / 10} {
		x, gram, full := random[T](rng, n, n, false), New[T](n, n), 0
		for i := range n {
			Scale(x.Row(i), x.Row(i), T(math.Pow(float64(i+1), -decay)))
		}
		Gemm(nil, 1, x.T(), x, 0, gram)
		tracker := NewTracker(threads, n, tolerance, func(par Parallel, b, c Matrix[T]) {
			full++
			Gemm(par, 1, gram, b, 0, c)
		})
		speeds, b, got, want := random[T](rng, n, 5, false).Clone(), New[T](n, 5), New[T](n, 5), New[T](n, 5)
		for call := range calls {
			for i, speed := range speeds.Data {
				b.Data[i] = T(math.Sin(float64(speed) * float64(call) / 15))
			}
			tracker.Multiply(threads, b, got)
			Gemm(nil, 1, gram, b, 0, want)
			if Axpy(got.Data, want.Data, -1); !(Norm(got.Data) <= 2*tolerance*Norm(want.Data)) {
				t.Fatalf("decay %g, call %d: off by %g", decay, call, Norm(got.Data)/Norm(want.Data))
			}
		}
		if full > mostFull {
			t.Errorf("decay %g: %d of %d products were in full", decay, full, calls)
		}
	}
}

func BenchmarkGemm(b *testing.B) {
	b.Run("float32", benchmarkGemm[float32])
	b.Run("float64", benchmarkGemm[float64])
}

func benchmarkGemm[T Float](b *testing.B) {
	const n = 2000
	rng := rand.New(rand.NewPCG(1, 1))
	x, y, z := random[T](rng, n, n, false).Clone(), random[T](rng, n, n, false).Clone(), New[T](n, n)
	for b.Loop() {
		Gemm(threads, 1, x, y, 0, z)
	}
	b.ReportMetric(2*n*n*n*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}
