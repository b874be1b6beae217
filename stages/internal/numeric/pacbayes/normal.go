package pacbayes

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"sync"
)

// normals is a stream of standard normal numbers, by the ziggurat method of Marsaglia and Tsang, which is exact.
//
// A certificate treats a hundred million of them as independent, so their bits come from a cipher, and each
// has 64 of its own. The standard library's, on ChaCha8, would take as long as all the rest of a job.
type normals struct {
	bits cipher.Stream
	// spare serves the few numbers that need more than one word.
	spare *rand.Rand
	edges *[strips + 1]float64
	words [8 * 512]byte
}

// newNormals takes its keys from rng.
func newNormals(rng *rand.Rand) *normals {
	var keys [48]byte
	for at := 0; at < len(keys); at += 8 {
		binary.LittleEndian.PutUint64(keys[at:], rng.Uint64())
	}
	block, _ := aes.NewCipher(keys[:16]) // It fails only on a key of another length.
	return &normals{
		bits:  cipher.NewCTR(block, make([]byte, aes.BlockSize)),
		spare: rand.New(rand.NewChaCha8([32]byte(keys[16:]))),
		edges: stripEdges(),
	}
}

func (n *normals) fill(x []float64) {
	for len(x) > 0 {
		count := min(len(x), len(n.words)/8)
		words := n.words[:8*count]
		clear(words)
		n.bits.XORKeyStream(words, words)
		for done := 0; done < count; done++ {
			done += fillInside(x[done:count], words[8*done:], n.edges)
			if done < count {
				x[done] = n.settle(binary.LittleEndian.Uint64(words[8*done:]))
			}
		}
		x = x[count:]
	}
}

// fillInside makes numbers of words until one may lie outside the density, and counts them.
// It calls nothing, so that its variables stay in registers.
func fillInside(x []float64, words []byte, edges *[strips + 1]float64) int {
	for i := range x {
		strip, across := split(binary.LittleEndian.Uint64(words[8*i : 8*i+8]))
		x[i] = across * edges[strip]
		above := edges[strip+1]
		if x[i]*x[i] >= above*above {
			return i
		}
	}
	return len(x)
}

// split makes a strip of a word's low bits, and a uniform number between −1 and 1 of its 53 high ones.
func split(word uint64) (strip int, across float64) {
	return int(word % strips), float64(int64(word)>>10|1) * 0x1p-53
}

// settle is the whole method, from its first word on.
func (n *normals) settle(word uint64) float64 {
	for ; ; word = n.spare.Uint64() {
		strip, across := split(word)
		x := across * n.edges[strip]
		if math.Abs(x) < n.edges[strip+1] {
			return x
		}
		if strip == 0 {
			return math.Copysign(n.beyond(n.edges[1]), x)
		}
		bottom, top := bell(n.edges[strip]), bell(n.edges[strip+1])
		if bottom+(top-bottom)*n.spare.Float64() < bell(x) {
			return x
		}
	}
}

// beyond draws from the tail that starts at an edge.
func (n *normals) beyond(edge float64) float64 {
	for {
		excess := -math.Log1p(-n.spare.Float64()) / edge
		if n.spare.Float64() < bell(excess) {
			return edge + excess
		}
	}
}

func bell(x float64) float64 { return math.Exp(-x * x / 2) }

// strips of equal area cover the bell curve. With so many, only one number in 230 needs settle.
const strips = 1024

// stripEdges gives the half widths of the strips, from the bottom up, and then 0.
// The bottom one is widened to have the area of the tail as well.
var stripEdges = sync.OnceValue(func() *[strips + 1]float64 {
	edges := new([strips + 1]float64)
	// stack starts the tail at an edge, and reports whether the strips then end below the peak.
	stack := func(edge float64) bool {
		area := edge*bell(edge) + math.Sqrt(math.Pi/2)*math.Erfc(edge/math.Sqrt2)
		height := bell(edge)
		edges[0] = area / height
		for strip := 1; strip < strips && height < 1; strip++ {
			edges[strip] = math.Sqrt(-2 * math.Log(height))
			height += area / edges[strip]
		}
		return height < 1
	}
	// Bisection finds the edge at which the strips just reach the peak, to the last bit.
	low, high := 3.0, 5.0
	for range 53 {
		middle := (low + high) / 2
		if stack(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	stack(high)
	return edges
})
