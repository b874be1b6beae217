package tex

import "gonum.org/v1/plot/vg"

// A Box is typeset text. Its origin is the left end of its first baseline, and y grows upwards.
type Box struct {
	Width, Ascent, Descent vg.Length
	// Runs are plain text, which a file can keep as text.
	Runs []Run
	// Ink is the outlines of the mathematics, which look the same whatever fonts a reader has.
	Ink []vg.Path
}

// A Run is plain text in Liberation Sans, without kerning.
type Run struct {
	Text string
	At   vg.Point
	Size vg.Length
}

// Height is from the lowest descender to the highest ascender.
func (b Box) Height() vg.Length { return b.Ascent + b.Descent }

// add puts another box's origin at (x, y), and grows to hold it.
func (b *Box) add(other Box, x, y vg.Length) {
	shift := vg.Point{X: x, Y: y}
	for _, run := range other.Runs {
		run.At = run.At.Add(shift)
		b.Runs = append(b.Runs, run)
	}
	for _, path := range other.Ink {
		b.Ink = append(b.Ink, Transform(path, shift.Add))
	}
	b.Width = max(b.Width, x+other.Width)
	b.Ascent = max(b.Ascent, y+other.Ascent)
	b.Descent = max(b.Descent, other.Descent-y)
}

// extend adds another box at the right.
func (b *Box) extend(other Box) { b.add(other, b.Width, 0) }

// scaled stretches a box. Only ink can be stretched unequally.
func (b Box) scaled(across, up vg.Length) Box {
	stretch := func(p vg.Point) vg.Point { return vg.Point{X: p.X * across, Y: p.Y * up} }
	scaled := Box{Width: b.Width * across, Ascent: b.Ascent * up, Descent: b.Descent * up}
	for _, run := range b.Runs {
		scaled.Runs = append(scaled.Runs, Run{run.Text, stretch(run.At), run.Size * up})
	}
	for _, path := range b.Ink {
		scaled.Ink = append(scaled.Ink, Transform(path, stretch))
	}
	return scaled
}

// rule returns a filled rectangle that stands on the baseline.
func rule(width, height vg.Length) Box {
	bar := vg.Rectangle{Max: vg.Point{X: width, Y: height}}
	return Box{Width: width, Ascent: height, Ink: []vg.Path{bar.Path()}}
}

// Transform returns a path of lines and curves with all its points moved.
func Transform(path vg.Path, move func(vg.Point) vg.Point) vg.Path {
	moved := make(vg.Path, len(path))
	for i, step := range path {
		moved[i] = vg.PathComp{Type: step.Type, Pos: move(step.Pos)}
		for _, control := range step.Control {
			moved[i].Control = append(moved[i].Control, move(control))
		}
	}
	return moved
}
