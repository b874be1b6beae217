// Package data holds examples to learn from, and draws samples of them.
package data

import (
	"math/rand/v2"
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Inputs is a store of feature rows: numbers, or images that stay bytes until they are read.
type Inputs struct {
	Width   int
	Numbers []float64
	// Gradients holds the target's derivatives in the features, for as many of the first rows as have them.
	Gradients []float64
	// An image is planes of Side × Side pixels, and reads as (pixel − Mean)/Deviation of its plane.
	Pixels          []byte
	Side            int
	Mean, Deviation []float64
}

// Examples is a list of rows of Inputs, with their targets.
type Examples struct {
	Inputs  *Inputs
	Rows    []int
	Targets []float64 // a number, or the index of a class
	Classes int       // zero if the targets are numbers
	moves   []move
}

// A move is one image's augmentation.
type move struct {
	right, down int
	flip        bool
}

// Len counts the examples.
func (e Examples) Len() int { return len(e.Rows) }

// Pick returns the examples at the given positions.
func (e Examples) Pick(positions []int) Examples {
	picked := Examples{e.Inputs, make([]int, len(positions)), make([]float64, len(positions)), e.Classes, nil}
	for i, at := range positions {
		picked.Rows[i], picked.Targets[i] = e.Rows[at], e.Targets[at]
	}
	return picked
}

// Slice returns the examples at positions [from, to), or as many of them as exist.
func (e Examples) Slice(from, to int) Examples {
	to = min(to, e.Len())
	e.Rows, e.Targets = e.Rows[from:to], e.Targets[from:to]
	if e.moves != nil {
		e.moves = e.moves[from:to]
	}
	return e
}

// Distinct returns the examples without repeats, and how often each occurs. It drops any augmentation.
func (e Examples) Distinct() (distinct Examples, copies []float64) {
	type example struct {
		row    int
		target float64
	}
	seen := make(map[example]int, e.Len())
	var firsts []int
	for i, row := range e.Rows {
		at, known := seen[example{row, e.Targets[i]}]
		if !known {
			at, seen[example{row, e.Targets[i]}] = len(firsts), len(firsts)
			firsts, copies = append(firsts, i), append(copies, 0)
		}
		copies[at]++
	}
	return e.Pick(firsts), copies
}

// Join returns e followed by more examples of the same inputs.
func (e Examples) Join(more Examples) Examples {
	return Examples{e.Inputs, slices.Concat(e.Rows, more.Rows), slices.Concat(e.Targets, more.Targets), e.Classes, nil}
}

// Augment flips each image with probability ½, and shifts it by up to four pixels each way.
func (e Examples) Augment(rng *rand.Rand) Examples {
	e.moves = make([]move, e.Len())
	for i := range e.moves {
		e.moves[i] = move{rng.IntN(9) - 4, rng.IntN(9) - 4, rng.IntN(2) == 1}
	}
	return e
}

// Read writes the features of example i, times scale, to x.
func Read[T linalg.Float](e Examples, i int, scale float64, x []T) {
	in, start := e.Inputs, e.Rows[i]*e.Inputs.Width
	if in.Pixels == nil {
		for j, v := range in.Numbers[start:][:in.Width] {
			x[j] = T(v * scale)
		}
		return
	}
	area := in.Side * in.Side
	for plane, mean := range in.Mean {
		pixels, out := in.Pixels[start+plane*area:][:area], x[plane*area:][:area]
		if e.moves != nil {
			pixels = e.moves[i].apply(pixels, in.Side)
		}
		centre, factor := T(mean), T(scale/in.Deviation[plane])
		for j, pixel := range pixels {
			out[j] = (T(pixel) - centre) * factor
		}
	}
}

// apply returns the moved plane, with black where nothing moved in.
func (m move) apply(plane []byte, side int) []byte {
	moved := make([]byte, len(plane))
	for y := max(0, m.down); y < min(side, side+m.down); y++ {
		for x := max(0, m.right); x < min(side, side+m.right); x++ {
			to := x
			if m.flip {
				to = side - 1 - x
			}
			moved[y*side+to] = plane[(y-m.down)*side+x-m.right]
		}
	}
	return moved
}

// Matrix returns the examples' features, times scale, one row each.
func Matrix[T linalg.Float](par linalg.Parallel, e Examples, scale float64) linalg.Matrix[T] {
	x := linalg.New[T](e.Len(), e.Inputs.Width)
	ReadAll(par, e, scale, x)
	return x
}

// ReadAll is Matrix into memory that the caller has.
func ReadAll[T linalg.Float](par linalg.Parallel, e Examples, scale float64, x linalg.Matrix[T]) {
	par.Chunks(e.Len(), 256, func(from, to int) {
		for i := from; i < to; i++ {
			Read(e, i, scale, x.Row(i))
		}
	})
}

// HasGradients reports whether every example has the target's gradient.
func (e Examples) HasGradients() bool {
	return e.Len() > 0 && (slices.Max(e.Rows)+1)*e.Inputs.Width <= len(e.Inputs.Gradients)
}

// Observations returns a row for each example: its target, and then its gradient if they all have one.
func (e Examples) Observations() linalg.Matrix[float64] {
	width := 0
	if e.HasGradients() {
		width = e.Inputs.Width
	}
	observed := linalg.New[float64](e.Len(), 1+width)
	for i, row := range e.Rows {
		observed.Row(i)[0] = e.Targets[i]
		copy(observed.Row(i)[1:], e.Inputs.Gradients[row*width:])
	}
	return observed
}

// Sign is the target of example i as −1 or +1, for two classes.
func (e Examples) Sign(i int) float64 { return 2*e.Targets[i] - 1 }
