package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Tracker multiplies a fixed symmetric matrix by an operand that drifts from call to call, within a tolerance.
//
// It writes the operand as a combination of earlier ones, whose products it knows, plus a remainder. To the
// remainder it applies only the matrix's leading eigenvectors, unless that would miss too much: the remainder
// is then multiplied in full, and joins the earlier ones. The faster the spectrum falls, the rarer that is.
type Tracker[T Float] struct {
	multiply        func(par Parallel, b, c Matrix[T])
	tolerance       float64
	leading, images Matrix[T] // orthonormal columns, and the matrix times them
	basis, products [][]T     // orthonormal operands, and their products
	// gain is the most that the leading eigenvectors have missed, relative to the part of the remainder outside them.
	gain        float64
	calls, full int
}

// TrackerMemory is how many operands a Tracker keeps, each with its product.
const TrackerMemory = 12

// NewTracker takes the product with an n × n matrix, and applies it three times to at most 96 columns.
func NewTracker[T Float](par Parallel, n int, tolerance float64, multiply func(par Parallel, b, c Matrix[T])) *Tracker[T] {
	count, rng := min(n, 16*max(1, min(6, n/256))), rand.New(rand.NewPCG(1, 1))
	t := &Tracker[T]{multiply: multiply, tolerance: tolerance, leading: New[T](n, count), images: New[T](n, count)}
	for i := range t.images.Data {
		t.images.Data[i] = T(rng.NormFloat64())
	}
	for range 3 { // subspace iteration
		rows := t.images.T().Clone()
		orthonormalize(rows)
		t.leading.CopyFrom(rows.T())
		multiply(par, t.leading, t.images)
	}
	return t
}

// orthonormalize goes over each row twice, since rounding leaves some of the earlier ones in it. What is only rounding becomes zero.
func orthonormalize[T Float](m Matrix[T]) {
	for i := range m.Rows {
		x := m.Row(i)
		before := Norm(x)
		for j := range 2 * i {
			Axpy(x, m.Row(j%i), T(-Dot(x, m.Row(j%i))))
		}
		if size := Norm(x); size > 100*Epsilon[T]()*before {
			Scale(x, x, T(1/size))
		} else {
			clear(x)
		}
	}
}

// Multiply sets c to the matrix times b. Both must be compact.
func (t *Tracker[T]) Multiply(par Parallel, b, c Matrix[T]) {
	if t.calls++; t.full > 2*TrackerMemory && t.full > t.calls/2 { // the spectrum is too flat for tracking to pay
		t.full++
		t.multiply(par, b, c)
		return
	}
	var scratch Scratch[T]
	defer scratch.Release()
	rest, inside, shares := scratch.Matrix(b.Rows, b.Cols), scratch.Matrix(t.leading.Cols, b.Cols), t.shares(par, b.Data)
	Combine(par, rest.Data, b.Data, -1, shares, t.basis)
	Combine(par, c.Data, nil, 1, shares, t.products)
	Gemm(par, 1, t.leading.T(), rest, 0, inside)
	square := Dot(rest.Data, rest.Data)
	outside := math.Sqrt(max(square-Dot(inside.Data, inside.Data), 100*Epsilon[T]()*square))
	if square == 0 || t.full > 0 && t.gain*outside <= t.tolerance*Norm(c.Data) {
		Gemm(par, 1, t.images, inside, 1, c)
		return
	}
	t.full++
	exact := scratch.Matrix(b.Rows, b.Cols)
	t.multiply(par, rest, exact)
	if Add(c.Data, c.Data, exact.Data); len(t.basis) < TrackerMemory {
		t.learn(par, rest.Data, exact.Data)
	} else { // start again
		t.basis, t.products = t.basis[:0], t.products[:0]
		t.learn(par, b.Data, c.Data)
	}
	Gemm(par, -1, t.images, inside, 1, exact)
	t.gain = max(t.gain, Norm(exact.Data)/outside)
}

func (t *Tracker[T]) shares(par Parallel, operand []T) []float64 {
	shares := make([]float64, len(t.basis))
	par.For(len(shares), func(j int) { shares[j] = Dot(operand, t.basis[j]) })
	return shares
}

// learn takes the basis out of an operand once more: what rounding left of it is large beside a small remainder.
func (t *Tracker[T]) learn(par Parallel, operand, product []T) {
	shares := t.shares(par, operand)
	extend := func(list [][]T, x []T) ([][]T, []T) {
		list = slices.Grow(list, 1)[:len(list)+1] // which brings back a vector from before a new start
		last := &list[len(list)-1]
		*last = slices.Grow((*last)[:0], len(x))[:len(x)]
		Combine(par, *last, x, -1, shares, list)
		return list, *last
	}
	t.basis, operand = extend(t.basis, operand)
	t.products, product = extend(t.products, product)
	scale := T(1 / max(Norm(operand), 1e-30))
	Scale(operand, operand, scale)
	Scale(product, product, scale)
}
