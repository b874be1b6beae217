package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// bothPrecisions runs a test under each kernel set of this processor, or under the one that BOUNDLAB_KERNELS names.
func bothPrecisions(t *testing.T, single, double func(*testing.T)) {
	names := KernelSets()
	if name := os.Getenv("BOUNDLAB_KERNELS"); name != "" {
		names = []string{name}
	}
	defer func(before kernelSet) { chosen = before }(chosen)
	for _, name := range names {
		var err error
		if chosen, err = choose(name); err != nil {
			t.Fatal(err)
		}
		t.Run(name+"/float32", single)
		t.Run(name+"/float64", double)
	}
}

// guard moves a matrix to where it ends at a protected page.
func guard[T Float](t *testing.T, m Matrix[T]) Matrix[T] {
	m.Data = guarded(t, m.Data)
	return m
}

func TestChoiceOfKernels(t *testing.T) {
	names := KernelSets()
	if set, err := choose(""); err != nil || set.name != names[0] || names[len(names)-1] != "portable" {
		t.Errorf("the default of %v is %s (%v)", names, set.name, err)
	}
	for _, name := range []string{"avx512", "avx2", "neon", "portable", "AVX2", "sse"} {
		set, err := choose(name)
		if slices.Contains(names, name) {
			if err != nil || set.name != name {
				t.Errorf("%s gave %s (%v)", name, set.name, err)
			}
		} else if err == nil || !strings.HasSuffix(err.Error(), strings.Join(names, ", ")) {
			t.Errorf("%s gave the error %v", name, err)
		}
	}
}

func TestProduct(t *testing.T) { bothPrecisions(t, testProduct[float32], testProduct[float64]) }

// testProduct meets every height and width of a tile, with each kind of left and right operand.
func testProduct[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for cols := 1; cols <= 7*panelCols[T]()+1; cols++ {
		for _, rows := range []int{1 + cols%9, 9 + rng.IntN(9), 1 + rng.IntN(4), 1 + cols/24*rng.IntN(kernelRows/2)} {
			a, spelled := randomWindows[T](t, rng, rows)
			b, c := guard(t, random[T](rng, a.Depth*a.Segments, cols, false)), guard(t, random[T](rng, rows, cols, false))
			beta := T(rng.IntN(2)) / 2
			var want, kept mat.Dense
			want.Mul(spelled, toGonum(b))
			want.Scale(3, &want)
			kept.Scale(float64(beta), toGonum(c))
			want.Add(&want, &kept)
			if beta == 0 {
				c.Data[len(c.Data)-1] = T(math.NaN())
			}
			panels := []func(*Scratch[T], Matrix[T]) Panels[T]{Pack[T], InPlace[T]}[rng.IntN(2)](new(Scratch[T]), b)
			panels.data = guarded(t, panels.data)
			keepsGaps(t, c, func() { Product(3, a, panels, beta, c) })
			wantClose(t, fmt.Sprintf("%d by %d by %d", rows, b.Rows, cols), c, &want, 3*b.Rows)

			biases := guard(t, random[T](rng, 1, cols, false)).Data
			want.Mul(spelled, toGonum(b))
			want.Apply(func(_, j int, x float64) float64 { return x + float64(biases[j]) }, &want)
			keepsGaps(t, c, func() { ProductPlus(a, panels, biases, c) })
			wantClose(t, fmt.Sprintf("%d by %d by %d with biases", rows, b.Rows, cols), c, &want, b.Rows+1)
		}
	}
}

// randomWindows returns a left operand whose last element ends its data, and the matrix that it stands for.
func randomWindows[T Float](t *testing.T, rng *rand.Rand, rows int) (Windows[T], *mat.Dense) {
	a := Windows[T]{Step: 1 + rng.IntN(2), Depth: 1 + rng.IntN(11), SegmentStep: 24, Segments: 1 + rng.IntN(3)}
	starts := Grid(rows, 7+rng.IntN(3), 3, rng.IntN(4)).list[:rows]
	if rng.IntN(2) == 0 {
		a.Starts.list = guarded(t, starts)
	} else {
		a.RowStep = 1 + rng.IntN(3)
		for i := range starts {
			starts[i] = i * a.RowStep
		}
	}
	offset := func(j int) int { return j/a.Depth*a.SegmentStep + j%a.Depth*a.Step }
	spelled := mat.NewDense(rows, a.Depth*a.Segments, nil)
	a.Data = guard(t, random[T](rng, 1, slices.Max(starts)+offset(a.Depth*a.Segments-1)+1, false)).Data
	spelled.Apply(func(i, j int, _ float64) float64 { return float64(a.Data[starts[i]+offset(j)]) }, spelled)
	return a, spelled
}

// keepsGaps fails if write changes what lies between the rows of m.
func keepsGaps[T Float](t *testing.T, m Matrix[T], write func()) {
	t.Helper()
	before := slices.Clone(m.Data)
	write()
	for i, x := range m.Data {
		if i%m.Stride >= m.Cols && x != before[i] {
			t.Fatalf("%d by %d: wrote between the rows", m.Rows, m.Cols)
		}
	}
}

func TestPack(t *testing.T) { bothPrecisions(t, testPack[float32], testPack[float64]) }

func testPack[T Float](t *testing.T) {
	rng, width := rand.New(rand.NewPCG(13, 14)), panelCols[T]()
	for cols := 1; cols <= 2*width+1; cols++ {
		for _, transposed := range []bool{false, true} {
			var scratch Scratch[T]
			m := guard(t, random[T](rng, 1+cols%11, cols, transposed))
			p, want := Pack(&scratch, m), New[T](m.Rows, ceilDiv(cols, width)*width)
			want.Block(0, m.Rows, 0, cols).CopyFrom(m)
			for at, x := range want.Data {
				i, j := at/want.Cols, at%want.Cols
				if got := p.data[j/width*p.panelStep+i*p.rowStep+j%width]; got != x {
					t.Fatalf("%d by %d: entry (%d, %d) is %g, want %g", m.Rows, cols, i, j, got, x)
				}
			}
			Shift(p.data, p.data, 1) // so that the next to borrow it finds no zeros
			scratch.Release()
		}
	}
}

func TestTranspose(t *testing.T) { bothPrecisions(t, testTranspose[float32], testTranspose[float64]) }

func testTranspose[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for _, rows := range []int{1, 3, 4, 7, 8, 9, 16, 21} {
		for _, cols := range []int{1, 4, 5, 8, 15, 64, 67, 128, 131} {
			from, to := guard(t, random[T](rng, cols, rows, false)), guard(t, random[T](rng, rows, cols, false))
			keepsGaps(t, to, func() { to.CopyFrom(from.T()) })
			if !mat.Equal(toGonum(to), toGonum(from).T()) {
				t.Fatalf("%d by %d is not the transpose", rows, cols)
			}
		}
	}
}

func TestSparse(t *testing.T) { bothPrecisions(t, testSparse[float32], testSparse[float64]) }

func testSparse[T Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for units := 1; units <= 18; units++ {
		checkSparse[T](t, rng, 7+units%3, 94, units*Padded[T](1))
	}
	checkSparse[T](t, rng, searchedRows+9, 2*blockColumns+10, Padded[T](1))
}

func checkSparse[T Float](t *testing.T, rng *rand.Rand, rows, cols, width int) {
	a := New[T](rows, cols)
	for i := range rows {
		for range cols / 8 * (i / 3 % 3) { // some bundles are empty
			a.Row(i)[rng.IntN(cols)] = T(rng.NormFloat64())
		}
	}
	a.Data[len(a.Data)-1] = 1 // so that the last row of b is read
	for _, a := range []Matrix[T]{a, a.T()} {
		for _, search := range []bool{false, true} {
			s := Compress(a, search)
			s.columns, s.values, s.order = guarded(t, s.columns), guarded(t, s.values), guarded(t, s.order)
			b, c := guard(t, random[T](rng, a.Cols, width, false)), guard(t, random[T](rng, a.Rows, width, false))
			var want mat.Dense
			want.Mul(toGonum(a), toGonum(b))
			want.Scale(2, &want)
			c.Data[0] = T(math.NaN())
			keepsGaps(t, c, func() {
				s.Mul(b, false, c)
				s.Mul(b, true, c)
			})
			wantClose(t, fmt.Sprintf("%d by %d by %d", a.Rows, a.Cols, width), c, &want, a.Cols)

			var wantBack mat.Dense
			wantBack.Mul(toGonum(a).T(), toGonum(c))
			b.Data[0] = T(math.NaN())
			keepsGaps(t, b, func() { s.MulTransposed(c, b) })
			wantClose(t, fmt.Sprintf("%d by %d by %d, transposed", a.Rows, a.Cols, width), b, &wantBack, a.Rows)
		}
	}
}

// The rows that are alike in the first block are not those that are alike in the second.
func TestSearchBundlesEqualSupports(t *testing.T) {
	const kinds = 5
	a := New[float32](kinds*bundleRows, blockColumns+kinds)
	for i := range a.Rows {
		a.Row(i)[i%kinds] = float32(1 + i)
		a.Row(i)[blockColumns+i/bundleRows] = float32(1 + i)
	}
	if stored := len(Compress(a, true).values); stored != 2*a.Rows {
		t.Errorf("%d values stand for %d", stored, 2*a.Rows)
	}
}

func TestCountOperations(t *testing.T) {
	a, b, c := New[float32](5, 300), New[float32](300, 16), New[float32](5, 16)
	a.Row(0)[0], a.Row(4)[299] = 1, 2
	got := CountOperations(func() {
		Gemm(threads, 1, a, b, 0, c)
		Compress(a, false).Mul(b, false, c)
		Compress(a, false).MulTransposed(c, b)
	})
	if want := int64(2 * (5*300 + 2 + 2) * 16); got != want {
		t.Errorf("counted %d operations, want %d", got, want)
	}
}

func TestMark(t *testing.T) { bothPrecisions(t, testMark[float32], testMark[float64]) }

func testMark[T Float](t *testing.T) {
	for i := range 128 {
		x, marks, want := make([]T, 128), guarded(t, []uint64{7, 7}), make([]uint64, 2)
		x[i], x[(i+1)%128] = []T{-1, 1e-44, T(math.NaN())}[i%3], T(math.Copysign(0, -1))
		want[i/64] = 1 << (i % 64)
		if active[T]().mark(marks, guarded(t, x)); !slices.Equal(marks, want) {
			t.Fatalf("%g at %d is marked as %x", x[i], i, marks)
		}
	}
}

func TestFromBytes(t *testing.T) { bothPrecisions(t, testFromBytes[float32], testFromBytes[float64]) }

func testFromBytes[T Float](t *testing.T) {
	for _, n := range []int{0, 1, 15, 16, 17, 48, 256} {
		x, y := guarded(t, make([]uint8, n)), guarded(t, make([]T, n))
		for i := range x {
			x[i] = uint8(255 - i)
		}
		FromBytes(y, x, 33.5, 0.25)
		for i, got := range y {
			if want := T(221.5-float64(i)) / 4; got != want {
				t.Fatalf("%d of %d is %g, want %g", i, n, got, want)
			}
		}
	}
}
