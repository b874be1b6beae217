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
func NewTracker[T Float](
	par Parallel, n int, tolerance float64, multiply func(par Parallel, b, c Matrix[T]),
) *Tracker[T] {
	count := min(n, 16*max(1, min(6, n/256))) // about a sixteenth of the columns, in whole panels
	t := &Tracker[T]{multiply: multiply, tolerance: tolerance, leading: New[T](n, count), images: New[T](n, count)}
	rng := rand.New(rand.NewPCG(1, 1))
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

// orthonormalize goes over each row twice, since rounding leaves some of the earlier ones in it.
// What is only rounding becomes zero.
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
	t.calls++
	if t.full > 2*TrackerMemory && t.full > t.calls/2 { // The spectrum is too flat for tracking to pay.
		t.full++
		t.multiply(par, b, c)
		return
	}
	var scratch Scratch[T]
	defer scratch.Release()
	rest := scratch.Matrix(b.Rows, b.Cols)
	inside := scratch.Matrix(t.leading.Cols, b.Cols) // the remainder along the leading eigenvectors
	coordinates := t.coordinates(par, b.Data)
	Combine(par, rest.Data, b.Data, -1, coordinates, t.basis)
	Combine(par, c.Data, nil, 1, coordinates, t.products)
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
	Add(c.Data, c.Data, exact.Data)
	if len(t.basis) < TrackerMemory {
		t.learn(par, rest.Data, exact.Data)
	} else { // The memory is full, so it starts again.
		t.basis, t.products = t.basis[:0], t.products[:0]
		t.learn(par, b.Data, c.Data)
	}
	Gemm(par, -1, t.images, inside, 1, exact)
	t.gain = max(t.gain, Norm(exact.Data)/outside)
}

// coordinates returns the operand's coordinates in the basis.
func (t *Tracker[T]) coordinates(par Parallel, operand []T) []float64 {
	coordinates := make([]float64, len(t.basis))
	par.For(len(coordinates), func(j int) { coordinates[j] = Dot(operand, t.basis[j]) })
	return coordinates
}

// learn takes the basis out of an operand once more: what rounding left of it is large beside a small remainder.
func (t *Tracker[T]) learn(par Parallel, operand, product []T) {
	coordinates := t.coordinates(par, operand)
	extend := func(list [][]T, x []T) ([][]T, []T) {
		list = slices.Grow(list, 1)[:len(list)+1] // This brings back a vector from before a new start.
		last := &list[len(list)-1]
		*last = slices.Grow((*last)[:0], len(x))[:len(x)]
		Combine(par, *last, x, -1, coordinates, list)
		return list, *last
	}
	t.basis, operand = extend(t.basis, operand)
	t.products, product = extend(t.products, product)
	scale := T(1 / max(Norm(operand), 1e-30))
	Scale(operand, operand, scale)
	Scale(product, product, scale)
}
