package linalg

// Parallel calls body for each index below n, on as many threads as it likes,
// and returns when all calls have. It may panic to abandon cancelled work.
// A nil Parallel runs them in order.
type Parallel func(n int, body func(i int))

// For calls body for each index below n.
func (p Parallel) For(n int, body func(i int)) {
	if p != nil {
		p(n, body)
		return
	}
	for i := range n {
		body(i)
	}
}

// Bands is Chunks with ranges of nearly equal size, cut to suit products.
func (p Parallel) Bands(n, limit int, body func(from, to int)) {
	p.Chunks(n, BandSize(n, limit), body)
}

// BandSize is the size of each of Bands but the last.
func BandSize(n, limit int) int { return evenChunk(max(n, 1), limit, chosen.tileRows) }

// Chunks calls body for consecutive ranges of at most size indices that cover [0, n).
func (p Parallel) Chunks(n, size int, body func(from, to int)) {
	p.For(ceilDiv(n, size), func(i int) { body(i*size, min(n, (i+1)*size)) })
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// evenChunk is the size, a multiple of unit, that cuts n into equal chunks of about limit at most.
func evenChunk(n, limit, unit int) int {
	return ceilDiv(ceilDiv(n, ceilDiv(n, limit)), unit) * unit
}
