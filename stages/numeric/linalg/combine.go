package linalg

// Combine sets y to base + scale·Σ weights[i]·vectors[i]. The base may be nil.
// It comes last, so that small terms are not lost in it.
func Combine[T Float](par Parallel, y, base []T, scale float64, weights []float64, vectors [][]T) {
	var terms []term[T]
	for i, weight := range weights {
		if weight != 0 {
			terms = append(terms, term[T]{vectors[i], T(scale * weight)})
		}
	}
	if base != nil {
		terms = append(terms, term[T]{base, 1})
	}
	if len(terms) == 0 {
		clear(y)
		return
	}
	const cached = 2048 // This much of y stays in the first-level cache.
	par.Chunks(len(y), 16*cached, func(start, end int) {
		for from := start; from < end; from += cached {
			sumTerms(y, terms, from, min(end, from+cached))
		}
	})
}

// A term is a·x.
type term[T Float] struct {
	x []T
	a T
}

// sumTerms sets y[from:to] to the terms' sum. Each pass adds three more of them to the sum so far.
func sumTerms[T Float](y []T, terms []term[T], from, to int) {
	sum, rest := terms[0], terms[1:]
	for {
		next := [3]term[T]{{x: sum.x}, {x: sum.x}, {x: sum.x}} // A missing term has the weight zero.
		rest = rest[copy(next[:], rest):]
		Mix4(y[from:to], sum.x[from:], next[0].x[from:], next[1].x[from:], next[2].x[from:],
			sum.a, next[0].a, next[1].a, next[2].a)
		if len(rest) == 0 {
			return
		}
		sum = term[T]{y, 1}
	}
}
