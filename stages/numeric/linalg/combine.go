package linalg

// Combine sets y to base + scale·Σ weights[i]·vectors[i]. The base may be nil. It comes last, so that small terms are not lost in it.
func Combine[T Float](par Parallel, y, base []T, scale float64, weights []float64, vectors [][]T) {
	type term struct {
		x []T
		a T
	}
	var terms []term
	for i, weight := range weights {
		if weight != 0 {
			terms = append(terms, term{vectors[i], T(scale * weight)})
		}
	}
	if base != nil {
		terms = append(terms, term{base, 1})
	}
	if len(terms) == 0 {
		clear(y)
		return
	}
	const cached = 2048 // this much of y stays in the first-level cache
	par.Chunks(len(y), 16*cached, func(start, end int) {
		for from := start; from < end; from += cached {
			// Each pass adds three more terms to the sum so far.
			for sum, rest := terms[0], terms[1:]; ; sum, rest = (term{y, 1}), rest[3:] {
				next := [3]term{{x: sum.x}, {x: sum.x}, {x: sum.x}}
				copy(next[:], rest)
				Mix4(y[from:min(end, from+cached)], sum.x[from:], next[0].x[from:], next[1].x[from:], next[2].x[from:], sum.a, next[0].a, next[1].a, next[2].a)
				if len(rest) <= 3 {
					break
				}
			}
		}
	})
}
