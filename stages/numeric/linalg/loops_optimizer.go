package linalg

// These loops take an optimizer's step in one pass. Each replaces the gradient in next by the new weights.
// A product that has a line of its own is rounded there, which keeps the bits of stored runs.
// See loops.go for what they may contain.

// plainStep sets next to w + a·(gradient + decay·w).
func plainStep[T Float](next, w []T, decay, a T) {
	for i := range next {
		x := w[i]
		change := a * (decay*x + next[i])
		next[i] = change + x
	}
}

// momentumStep takes g = gradient + decay·w. It sets v to momentum·v + g, and next to w + rate·(a·g + b·v).
func momentumStep[T Float](next, w, v []T, decay, momentum, rate, a, b T) {
	for i := range next {
		x := w[i]
		g := decay*x + next[i]
		kept := momentum * v[i]
		velocity := kept + g
		v[i] = velocity
		own := a * g
		change := rate * (b*velocity + own)
		next[i] = change + x
	}
}

// adamStep moves m a share p towards the gradient, and v a share q towards its square.
// It sets next to w + shrink·w + a·m/(√v + epsilon).
func adamStep[T Float](next, w, m, v []T, p, q, epsilon, a, shrink T) {
	for i := range next {
		g := next[i]
		mean := p*(g-m[i]) + m[i]
		square := q*(g*g-v[i]) + v[i]
		m[i] = mean
		v[i] = square
		x := w[i]
		next[i] = (a*(mean/(sqrt(square)+epsilon)) + shrink*x) + x
	}
}
