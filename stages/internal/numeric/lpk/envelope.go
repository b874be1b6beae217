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

func (p Parts) u1(n int) float64 { return p.B * math.Sqrt(p.Trace+p.Spread) / float64(n) }

// Lower is Theorem 7's floor under u1, for a sample of n rows.
func (p Parts) Lower(n int) float64 { return p.B * math.Sqrt(p.Trace/2) / float64(n) }

// An envelope holds the extremes of the members folded into it. Their order makes no difference.
type envelope[T linalg.Float] struct {
	low, high linalg.Triangle[T]
	strips    []guard

	lock   sync.Mutex
	maxima Parts
}

// A guard lets one member at a time fold a tile into a strip.
type guard struct {
	sync.Mutex
	filled int // rows, since every member goes down a strip from its top
}

// newEnvelope has room for kernels on n rows, which may be none.
func newEnvelope[T linalg.Float](n int) *envelope[T] {
	e := &envelope[T]{low: linalg.NewTriangle[T](n), high: linalg.NewTriangle[T](n)}
	e.strips = make([]guard, e.low.Strips())
	e.reset()
	return e
}

// Extremes is what an envelope holds between members.
type Extremes[T linalg.Float] struct {
	Low, High []T
	Maxima    Parts
}

func (e *envelope[T]) extremes() Extremes[T] { return Extremes[T]{e.low.Data, e.high.Data, e.maxima} }

// resumeEnvelope goes on from extremes that hold at least one member.
func resumeEnvelope[T linalg.Float](n int, kept Extremes[T]) *envelope[T] {
	e := &envelope[T]{
		low:    linalg.Triangle[T]{N: n, Data: kept.Low},
		high:   linalg.Triangle[T]{N: n, Data: kept.High},
		maxima: kept.Maxima,
	}
	e.strips = make([]guard, e.low.Strips())
	for s := range e.strips {
		e.strips[s].filled = n
	}
	return e
}

func (e *envelope[T]) reset() {
	clear(e.strips)
	e.maxima = Parts{Entry: math.Inf(-1)}
}

func (e *envelope[T]) foldTile(t tile[T]) {
	low := e.low.Strip(t.strip).Band(t.top, t.top+t.Rows).Data
	high := e.high.Strip(t.strip).Band(t.top, t.top+t.Rows).Data
	guard := &e.strips[t.strip]
	guard.Lock()
	defer guard.Unlock()
	if t.top < guard.filled {
		linalg.Widen(low, high, t.Data)
		return
	}
	copy(low, t.Data)
	copy(high, t.Data)
	guard.filled = t.top + t.Rows
}

func (e *envelope[T]) fold(member Parts) {
	e.lock.Lock()
	defer e.lock.Unlock()
	e.maxima.B = max(e.maxima.B, member.B)
	e.maxima.Trace = max(e.maxima.Trace, member.Trace)
	e.maxima.Entry = max(e.maxima.Entry, member.Entry)
}

// parts adds the spread Σ_{i≠j} ½(high − low), for rows that each stand for some copies in the sample.
func (e *envelope[T]) parts(par linalg.Parallel, copies []float64) Parts {
	spreads := make([]float64, len(e.strips))
	par.For(len(spreads), func(s int) {
		low, high := e.low.Strip(s), e.high.Strip(s)
		copies := copies[s*linalg.StripWidth:]
		across := linalg.Convert[T](copies[:low.Cols])
		for i := range low.Rows {
			spreads[s] += copies[i] * linalg.WeightedGap(low.Row(i)[:min(i, low.Cols)], high.Row(i), across)
			if i < low.Cols {
				spreads[s] += copies[i] * (copies[i] - 1) / 2 * float64(high.Row(i)[i]-low.Row(i)[i])
			}
		}
	})
	parts := e.maxima
	parts.Spread = floats.Sum(spreads)
	return parts
}
