package linalg

import "math"

// The loops in every loops*.go are the portable element-wise kernels, and also the source of the
// assembly ones: ./gen translates each function that has a doc comment, and
// exports it under the same name with a capital. A loop may use arithmetic, max,
// min and the scalar functions at the end of this file.

// axpy adds a·x to y.
func axpy[T Float](y, x []T, a T) {
	for i := range y {
		y[i] += a * x[i]
	}
}

// scale sets y to a·x.
func scale[T Float](y, x []T, a T) {
	for i := range y {
		y[i] = a * x[i]
	}
}

// add sets y to a + b.
func add[T Float](y, a, b []T) {
	for i := range y {
		y[i] = a[i] + b[i]
	}
}

// mix4 sets y to p·a + q·b + r·c + s·d, added in that order.
func mix4[T Float](y, a, b, c, d []T, p, q, r, s T) {
	for i := range y {
		y[i] = s*d[i] + (r*c[i] + (q*b[i] + p*a[i]))
	}
}

// shift sets y to x + a.
func shift[T Float](y, x []T, a T) {
	for i := range y {
		y[i] = x[i] + a
	}
}

// shiftAndSquare sets y to x + a, and adds its square to squares.
func shiftAndSquare[T Float](y, squares, x []T, a T) {
	for i := range y {
		shifted := x[i] + a
		y[i] = shifted
		square := shifted * shifted
		squares[i] = square + squares[i]
	}
}

// mul sets y to a∘b.
func mul[T Float](y, a, b []T) {
	for i := range y {
		y[i] = a[i] * b[i]
	}
}

// mulAdd adds (a + offset)∘b to y.
func mulAdd[T Float](y, a, b []T, offset T) {
	for i := range y {
		y[i] += (a[i] + offset) * b[i]
	}
}

// mulShifted multiplies y by a + offset.
func mulShifted[T Float](y, a []T, offset T) {
	for i := range y {
		y[i] = (a[i] + offset) * y[i]
	}
}

// mulScaled multiplies y by a·x.
func mulScaled[T Float](y, x []T, a T) {
	for i := range y {
		y[i] = a * x[i] * y[i]
	}
}

// weightedGap returns Σ w·|x − y|.
func weightedGap[T Float](x, y, w []T) (sum T) {
	for i := range x {
		sum += w[i] * abs(x[i]-y[i])
	}
	return sum
}

// widen stretches the intervals [low, high] to contain x.
func widen[T Float](low, high, x []T) {
	for i := range low {
		v := x[i]
		low[i] = min(v, low[i])
		high[i] = max(v, high[i])
	}
}

// dot returns Σ x·y.
func dot[T Float](x, y []T) (sum T) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// manhattan returns Σ |x − y|.
func manhattan[T Float](x, y []T) (sum T) {
	for i := range x {
		sum += abs(x[i] - y[i])
	}
	return sum
}

// exponential sets y to e^(a·x).
func exponential[T Float](y, x []T, a T) {
	for i := range y {
		y[i] = exp(a * x[i])
	}
}

// decay sets y to e^(a·|x|).
func decay[T Float](y, x []T, a T) {
	for i := range y {
		y[i] = exp(a * abs(x[i]))
	}
}

// softplusFromDecay takes e^(−β|h|) in slope, and 1/β. It replaces h by
// ln(1 + e^(βh))/β, and slope by the derivative. In one loop with decay, it
// would need too many registers for several vectors to go through together.
func softplusFromDecay[T Float](h, slope []T, inverse T) {
	for i := range h {
		e := slope[i]
		slope[i] = max(ifPositive(h[i], 1), e) / (1 + e)
		h[i] = log1p(e)*inverse + max(h[i], 0)
	}
}

// tanh replaces h by tanh h and stores its derivative in slope.
func tanh[T Float](h, slope []T) {
	for i := range h {
		x := h[i]
		m := expm1(abs(x) * -2)
		t := m / (2 + m)
		h[i] = copysign(t, x)
		slope[i] = 1 - t*t
	}
}

// errorFunction replaces h by erf h and stores its derivative in slope.
func errorFunction[T Float](h, slope []T) {
	for i := range h {
		x := h[i]
		slope[i] = 1.1283791670955126 * exp(0-x*x) // 2/√π
		h[i] = erf(x)
	}
}

// gelu replaces h by h·Φ(h) and stores its derivative in slope.
func gelu[T Float](h, slope []T) {
	for i := range h {
		x := h[i]
		below := erf(x*0.7071067811865476)*0.5 + 0.5
		slope[i] = exp(x*x*-0.5)*(x*0.3989422804014327) + below // 1/√(2π)
		h[i] = x * below
	}
}

// relu replaces h by max(h, 0) and stores its derivative in slope.
func relu[T Float](h, slope []T) {
	for i := range h {
		x := h[i]
		slope[i] = ifPositive(x, 1)
		h[i] = max(x, 0)
	}
}

// matern replaces the squared distances in k0 by the Matérn 5/2 kernel. It
// stores the kernel's first two derivatives in −r²/2 in k1 and k2.
func matern[T Float](k0, k1, k2 []T) {
	for i := range k0 {
		r := sqrt(max(k0[i], 0) * 5)
		e := exp(0 - r)
		k2[i] = e * 8.333333333333334
		k1[i] = (r*e + e) * 1.6666666666666667
		k0[i] = ((r*0.3333333333333333+1)*r + 1) * e
	}
}

// couple replaces p by k1∘a + k2∘p, and returns Σ k0·a + k1·p for the old p.
func couple[T Float](p, k0, k1, k2, a []T) (sum T) {
	for i := range p {
		x := p[i]
		c := a[i]
		k := k1[i]
		sum += k*x + k0[i]*c
		p[i] = k*c + k2[i]*x
	}
	return sum
}

func sqrt[T Float](x T) T        { return T(math.Sqrt(float64(x))) }
func abs[T Float](x T) T         { return T(math.Abs(float64(x))) }
func exp[T Float](x T) T         { return T(math.Exp(float64(x))) }
func expm1[T Float](x T) T       { return T(math.Expm1(float64(x))) }
func log1p[T Float](x T) T       { return T(math.Log1p(float64(x))) } // the assembly needs 0 ≤ x ≤ 1
func erf[T Float](x T) T         { return T(math.Erf(float64(x))) }
func copysign[T Float](x, s T) T { return T(math.Copysign(float64(x), float64(s))) }

func ifPositive[T Float](test, value T) T { return ifAbove(test, 0, value) }

func ifAbove[T Float](a, b, value T) T {
	if a > b {
		return value
	}
	return 0
}

func ifEqual[T Float](a, b, value T) T {
	if a == b {
		return value
	}
	return 0
}
