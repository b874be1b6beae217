package lpk

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Parts are the family's maxima that u1 is made of (Theorem 3).
type Parts struct {
	B, Trace, Spread float64
	Entry            float64 // the largest K(z₁, z₂)
}

// U1 is Theorem 3's first bound for a sample of n rows.
func (p Parts) U1(n int) float64 { return p.B * math.Sqrt(p.Trace+p.Spread) / float64(n) }

// Lower is Theorem 7's floor under U1.
func (p Parts) Lower(n int) float64 { return p.B * math.Sqrt(p.Trace/2) / float64(n) }

// An envelope holds the extremes of the members folded into it. Their order makes no difference.
type envelope[T linalg.Float] struct {
	low, high linalg.Triangle[T]
	strips    []guard

	lock   sync.Mutex
	maxima Parts
}

type guard struct {
	sync.Mutex
	filled bool
}

// newEnvelope has room for kernels on n rows, which may be none.
func newEnvelope[T linalg.Float](n int) *envelope[T] {
	e := &envelope[T]{low: linalg.NewTriangle[T](n), high: linalg.NewTriangle[T](n)}
	e.strips = make([]guard, e.low.Strips())
	e.reset()
	return e
}

func (e *envelope[T]) reset() {
	clear(e.strips)
	e.maxima = Parts{Entry: math.Inf(-1)}
}

// foldKernel returns the kernel's trace.
func (e *envelope[T]) foldKernel(k *integral[T]) float64 {
	traces := make([]float64, len(e.strips))
	k.read(func(s int, kernel linalg.Matrix[T]) {
		for i := range kernel.Cols {
			traces[s] += float64(kernel.Row(i)[i])
		}
		low, high, guard := e.low.Strip(s).Data, e.high.Strip(s).Data, &e.strips[s]
		guard.Lock()
		defer guard.Unlock()
		if guard.filled {
			linalg.Widen(low, high, kernel.Data)
			return
		}
		copy(low, kernel.Data)
		copy(high, kernel.Data)
		guard.filled = true
	})
	return floats.Sum(traces)
}

func (e *envelope[T]) fold(member Parts) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.maxima = Parts{B: max(e.maxima.B, member.B), Trace: max(e.maxima.Trace, member.Trace), Entry: max(e.maxima.Entry, member.Entry)}
}

// parts adds the spread Σ_{i≠j} ½(high − low), which is the sum below the diagonal.
func (e *envelope[T]) parts(par linalg.Parallel) Parts {
	spreads := make([]float64, len(e.strips))
	par.For(len(spreads), func(s int) {
		low, high := e.low.Strip(s), e.high.Strip(s)
		for i := range low.Cols {
			spreads[s] += linalg.Manhattan(low.Row(i)[:i], high.Row(i))
		}
		spreads[s] += linalg.Manhattan(low.Data[low.Cols*low.Cols:], high.Data[low.Cols*low.Cols:])
	})
	parts := e.maxima
	parts.Spread = floats.Sum(spreads)
	return parts
}
