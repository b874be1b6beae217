package linalg

// The loops in this file are exported on Strided operands, and run along each row. They serve pooling, where a row is
// one pixel's channels. See loops.go for what they may contain.

// Strided is lines of rows, where the rows of a line start one stride apart and the lines another.
type Strided[T Float] struct {
	Data               []T
	Stride, LineStride int
}

// An Extent says how much of its operands a loop covers. It has no lines, or else some rows in each.
type Extent struct{ Lines, Rows, Cols int }

// axpyRows adds a·x to y.
func axpyRows[T Float](y, x []T, a T) {
	for i := range y {
		y[i] += a * x[i]
	}
}

// addWhereEqual adds x to y where test is code.
func addWhereEqual[T Float](y, x, test []T, code T) {
	for i := range y {
		y[i] += ifEqual(test[i], code, x[i])
	}
}

// keepLargest raises best to x where that is larger, and there sets winner to code.
func keepLargest[T Float](best, winner, x []T, code T) {
	for i := range best {
		old := best[i]
		v := x[i]
		w := winner[i]
		winner[i] = w + ifAbove(v, old, code-w)
		best[i] = max(old, v)
	}
}

// maxOfFour sets best to the largest of floor, a, b, c and d.
func maxOfFour[T Float](best, a, b, c, d []T, floor T) {
	for i := range best {
		best[i] = max(d[i], max(c[i], max(b[i], max(a[i], floor))))
	}
}

// largestOfFour is maxOfFour that also sets winner to the first that is so large, counting from −1.
func largestOfFour[T Float](best, winner, a, b, c, d []T, floor T) {
	for i := range best {
		p := max(a[i], floor)
		q := max(b[i], p)
		r := max(c[i], q)
		s := max(d[i], r)
		best[i] = s
		one := T(1)
		winner[i] = ifAbove(s, floor, one) + ifAbove(s, p, one) + (ifAbove(s, q, one) + ifAbove(s, r, one)) - one
	}
}

// routeToFour sets a, b, c or d to x where the winner is 0, 1, 2 or 3, and the others to zero.
func routeToFour[T Float](a, b, c, d, x, winner []T) {
	for i := range a {
		value := x[i]
		w := winner[i]
		a[i] = ifEqual(w, 0, value)
		b[i] = ifEqual(w, 1, value)
		c[i] = ifEqual(w, 2, value)
		d[i] = ifEqual(w, 3, value)
	}
}
