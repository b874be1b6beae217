package data

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Random returns the stream of random numbers for one purpose. Streams that
// differ in purpose, seed or index are independent.
func Random(purpose string, seed, index int) *rand.Rand {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", purpose, seed, index))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}

// Range returns from, from + 1, …, to − 1.
func Range(from, to int) []int {
	positions := make([]int, to-from)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}

// WithReplacement draws n of the positions below size independently.
func WithReplacement(rng *rand.Rand, size, n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = rng.IntN(size)
	}
	return positions
}

// Corrupt redraws each label uniformly from the classes, with the given probability.
// From one stream, a higher probability redraws a superset of the rows.
func Corrupt(rng *rand.Rand, e Examples, probability float64) {
	if probability == 0 {
		return
	}
	for i := range e.Targets {
		class := rng.IntN(e.Classes) // It is drawn for every row, so that the stream stays in step.
		if rng.Float64() < probability {
			e.Targets[i] = float64(class)
		}
	}
}
