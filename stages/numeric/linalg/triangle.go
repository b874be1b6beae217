package linalg

// StripWidth is the number of columns in a strip of a Triangle: whole tiles both ways.
const StripWidth = 48

// A Triangle stores half of a symmetric matrix, as strips of columns. A strip
// runs from its square on the diagonal, which it holds whole, to the last row.
type Triangle[T Float] struct {
	N    int
	Data []T
}

// TriangleSize is the number of entries that an n × n Triangle stores.
func TriangleSize(n int) int {
	whole, rest := n/StripWidth, n%StripWidth
	return stripStart(n, whole) + rest*rest
}

func stripStart(n, strip int) int { return StripWidth * (strip*n - StripWidth*strip*(strip-1)/2) }

// NewTriangle returns an n × n matrix of zeros.
func NewTriangle[T Float](n int) Triangle[T] { return Triangle[T]{n, make([]T, TriangleSize(n))} }

// Strips counts the strips.
func (t Triangle[T]) Strips() int { return ceilDiv(t.N, StripWidth) }

// Strip returns one strip, which is contiguous.
func (t Triangle[T]) Strip(strip int) Matrix[T] {
	rows := t.N - strip*StripWidth
	return Shape(t.Data[stripStart(t.N, strip):], rows, min(rows, StripWidth))
}

// At returns entry (i, j).
func (t Triangle[T]) At(i, j int) T {
	strip := min(i, j) / StripWidth
	return t.Strip(strip).Row(max(i, j) - strip*StripWidth)[min(i, j)%StripWidth]
}

// GramStrip sets c to alpha·(one strip of a·aᵀ) + beta·c.
func GramStrip[T Float](strip int, alpha T, a Matrix[T], beta T, c Matrix[T]) {
	left := strip * StripWidth
	Gemm(nil, alpha, a.Band(left, a.Rows), a.Band(left, left+c.Cols).T(), beta, c)
}
