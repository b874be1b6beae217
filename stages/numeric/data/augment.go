package data

import (
	"math/rand/v2"
)

// A move is one image's augmentation.
type move struct {
	right, down int
	flip        bool
}

// farthestShift is that of the usual recipe for CIFAR, which pads by four pixels and crops at random.
const farthestShift = 4

// Augment flips each image with probability ½, and shifts it by up to four pixels each way.
func (e Examples) Augment(rng *rand.Rand) Examples {
	shift := func() int { return rng.IntN(2*farthestShift+1) - farthestShift }
	e.moves = make([]move, e.Len())
	for i := range e.moves {
		e.moves[i] = move{right: shift(), down: shift(), flip: rng.IntN(2) == 1}
	}
	return e
}

// Augmented reports whether the examples differ from the rows that they name.
func (e Examples) Augmented() bool { return e.moves != nil }

// moved returns a plane after a move, with zero where nothing moved in.
func moved[T any](m move, plane []T, height, width int) []T {
	result := make([]T, len(plane))
	for y := max(0, m.down); y < min(height, height+m.down); y++ {
		for x := max(0, m.right); x < min(width, width+m.right); x++ {
			to := x
			if m.flip {
				to = width - 1 - x
			}
			result[y*width+to] = plane[(y-m.down)*width+x-m.right]
		}
	}
	return result
}
