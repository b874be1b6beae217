// Package data holds examples to learn from, and draws samples of them. Start at Examples, which are row numbers into
// Inputs, and then at Read, which gives one example's features. Encodings and augmentation are applied as rows are
// read, so no sample copies its source.
package data

import (
	"slices"

	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// Inputs is a store of feature rows: numbers, or images that stay bytes until they are read.
type Inputs struct {
	Width int // of a row as it is read
	// Numbers holds the rows as they are stored, which an encoding may change. Use Read.
	Numbers []float64
	// Gradients holds the target's derivatives in the features, for as many of the first rows as have them.
	// One that was not observed is NaN.
	Gradients []float64
	// An image is planes of Side × Side pixels, and reads as (pixel − Mean)/Deviation of its plane.
	Pixels          []byte
	Side            int
	Mean, Deviation []float64
	// Grid arranges a row of Numbers as an image, unless it is zero. Use Shape.
	Grid Shape
	// IDs names each row, or is nil.
	IDs []string

	encoding Encoding
}

// A Shape is the size of an image, which is stored plane by plane and then row by row. Zero means no image.
type Shape struct{ Planes, Height, Width int }

// Size counts the values of an image.
func (s Shape) Size() int { return s.Planes * s.Height * s.Width }

// Extents lists the shape as PyTorch does.
func (s Shape) Extents() []int { return []int{s.Planes, s.Height, s.Width} }

// Shape returns the size of the images, whether they are pixels or numbers.
func (in *Inputs) Shape() Shape {
	if in.Side > 0 {
		return Shape{len(in.Mean), in.Side, in.Side}
	}
	return in.Grid
}

// Len counts the rows.
func (in *Inputs) Len() int { return (len(in.Numbers) + len(in.Pixels)) / in.storedWidth() }

// Examples is a list of rows of Inputs, with their targets.
type Examples struct {
	Inputs  *Inputs
	Rows    []int
	Targets []float64 // a number, or the index of a class
	Classes int       // zero if the targets are numbers

	moves []move // for each example, or nil without augmentation
}

// Len counts the examples.
func (e Examples) Len() int { return len(e.Rows) }

// ID returns the name of example i, or nil if it has none.
func (e Examples) ID(i int) *string {
	if e.Inputs.IDs == nil || e.Inputs.IDs[e.Rows[i]] == "" {
		return nil
	}
	return &e.Inputs.IDs[e.Rows[i]]
}

// Pick returns the examples at the given positions. It drops any augmentation.
func (e Examples) Pick(positions []int) Examples {
	picked := Examples{Inputs: e.Inputs, Classes: e.Classes}
	picked.Rows = make([]int, len(positions))
	picked.Targets = make([]float64, len(positions))
	for i, at := range positions {
		picked.Rows[i] = e.Rows[at]
		picked.Targets[i] = e.Targets[at]
	}
	return picked
}

// Slice returns the examples at positions [from, to), or as many of them as exist.
func (e Examples) Slice(from, to int) Examples {
	to = min(to, e.Len())
	e.Rows = e.Rows[from:to]
	e.Targets = e.Targets[from:to]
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
		key := example{row, e.Targets[i]}
		at, known := seen[key]
		if !known {
			at = len(firsts)
			seen[key] = at
			firsts = append(firsts, i)
			copies = append(copies, 0)
		}
		copies[at]++
	}
	return e.Pick(firsts), copies
}

// Join returns e followed by more examples of the same inputs. It drops any augmentation.
func (e Examples) Join(more Examples) Examples {
	return Examples{
		Inputs:  e.Inputs,
		Rows:    slices.Concat(e.Rows, more.Rows),
		Targets: slices.Concat(e.Targets, more.Targets),
		Classes: e.Classes,
	}
}

// HasGradients reports whether the examples come with the target's derivatives, though some may be unobserved.
func (e Examples) HasGradients() bool {
	if e.Len() == 0 {
		return false
	}
	rowsNeeded := slices.Max(e.Rows) + 1
	return rowsNeeded*e.Inputs.storedWidth() <= len(e.Inputs.Gradients)
}

// Observations returns a row for each example: its target, and then its gradient in the inputs if HasGradients.
// A derivative that was not observed is NaN.
func (e Examples) Observations() linalg.Matrix[float64] {
	derivatives := 0
	if e.HasGradients() {
		derivatives = e.Inputs.Width
	}
	observed := linalg.New[float64](e.Len(), 1+derivatives)
	for i, row := range e.Rows {
		observed.Row(i)[0] = e.Targets[i]
		if derivatives > 0 {
			e.Inputs.readGradient(row, observed.Row(i)[1:])
		}
	}
	return observed
}

func (in *Inputs) readGradient(row int, gradient []float64) {
	stored := in.Gradients[row*in.storedWidth():]
	if in.encoding != nil {
		in.encoding.encodeGradient(stored, gradient)
	} else {
		copy(gradient, stored)
	}
}

// Sign is the target of example i as −1 or +1, for two classes.
func (e Examples) Sign(i int) float64 { return 2*e.Targets[i] - 1 }
