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
		}
	}
}

// randomWindows returns a left operand whose last element ends its data, and the matrix that it stands for.
func randomWindows[T Float](t *testing.T, rng *rand.Rand, rows int) (Windows[T], *mat.Dense) {
	a := Windows[T]{Step: 1 + rng.IntN(2), Depth: 1 + rng.IntN(9), SegmentStep: 20, Segments: 1 + rng.IntN(3)}
	starts := rng.Perm(rows)
	if rng.IntN(2) == 0 {
		a.Starts = guarded(t, starts)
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
	a := random[T](rng, 9, 94, false)
	for i := range a.Data {
		a.Data[i] *= T(rng.IntN(8) / 7)
	}
	a.Row(a.Rows - 1)[a.Cols-1] = 1 // so that the last row of b is read
	var rows []SparseRow[T]
	for i := range a.Rows {
		rows = append(rows, Compress(a.Row(i)))
	}
	for groups := 1; groups <= sparseGroups+2; groups++ {
		width := groups * Padded[T](1)
		whole := NewSparse(rows, a.Cols, width)
		for m, s := range map[*Matrix[T]]*Sparse[T]{&a: whole, new(a.T()): whole.Transpose()} {
			b, c := guard(t, random[T](rng, m.Cols, width, false)), guard(t, random[T](rng, m.Rows-2, width, false))
			var want mat.Dense
			want.Mul(toGonum(m.Band(2, m.Rows)), toGonum(b))
			keepsGaps(t, c, func() { s.Mul(2, b, c) })
			wantClose(t, fmt.Sprint("width ", width), c, &want, 80)
		}
	}
}
