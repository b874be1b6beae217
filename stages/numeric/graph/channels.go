package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// One pixel is too short a vector to work on quickly. So whatever differs by channel
// is repeated along a line of pixels, and sums are taken line by line and folded afterwards.

// perChannel returns a line that holds each channel's value in every pixel.
func perChannel[T linalg.Float](scratch *linalg.Scratch[T], s Shape, value func(channel int) float64) []T {
	line := scratch.Vector(s.line())
	for c := range s.Channels {
		line[c] = T(value(c))
	}
	repeat(line, s.Channels)
	return line
}

// repeatPixel returns a line whose every pixel is the first s.Channels numbers of pixel.
func repeatPixel[T linalg.Float](scratch *linalg.Scratch[T], s Shape, pixel []T) []T {
	line := scratch.Vector(s.line())
	copy(line, pixel[:s.Channels])
	repeat(line, s.Channels)
	return line
}

// fill sets every number of x to one value.
func fill[T linalg.Float](x []T, value T) {
	const shortest = 16 // A plain loop is quicker than a copy of fewer numbers.
	head := x[:min(len(x), shortest)]
	for i := range head {
		head[i] = value
	}
	repeat(x, shortest)
}

// repeat fills x with copies of x[:period].
func repeat[T linalg.Float](x []T, period int) {
	for filled := period; filled < len(x); filled *= 2 {
		copy(x[filled:], x[:filled])
	}
}

// fold adds each pixel of a line to the channels' totals. It overwrites the line, which it first halves while it can.
func fold[Total, T linalg.Float](totals []Total, line []T) {
	channels := len(totals)
	for len(line)%(2*channels) == 0 {
		half := len(line) / 2
		linalg.Add(line[:half], line, line[half:])
		line = line[:half]
	}
	for ; len(line) > 0; line = line[channels:] {
		for c, x := range line[:channels] {
			totals[c] += Total(x)
		}
	}
}

// addPixels adds each channel's Σa to totals.
func addPixels[Total, T linalg.Float](scratch *linalg.Scratch[T], s Shape, totals []Total, a []T) {
	line := scratch.Zeros(s.line())
	for at := 0; at < len(a); at += len(line) {
		linalg.Add(line, line, a[at:])
	}
	fold(totals, line)
}

// addProducts adds each channel's Σa to the first half of sums, and its Σa·b to the second.
func addProducts[Total, T linalg.Float](scratch *linalg.Scratch[T], s Shape, sums []Total, a, b []T) {
	first, second := scratch.Zeros(s.line()), scratch.Zeros(s.line())
	for at := 0; at < len(a); at += len(first) {
		linalg.AddMoments(first, second, a[at:], b[at:])
	}
	fold(sums[:s.Channels], first)
	fold(sums[s.Channels:], second)
}

// scaleBy sets y to scale∘x, where scale is a line.
func scaleBy[T linalg.Float](y, x, scale []T) {
	for at := 0; at < len(y); at += len(scale) {
		linalg.Mul(y[at:][:len(scale)], x[at:], scale)
	}
}

// affine sets y to scale∘x + shift, where those two are lines.
func affine[T linalg.Float](y, x, scale, shift []T) {
	for at := 0; at < len(y); at += len(scale) {
		linalg.Affine(y[at:][:len(scale)], x[at:], scale, shift)
	}
}

// affine2 sets y to a∘x + b∘z + shift, where a, b and shift are lines.
func affine2[T linalg.Float](y, x, a, z, b, shift []T) {
	for at := 0; at < len(y); at += len(shift) {
		linalg.Affine2(y[at:][:len(shift)], x[at:], a, z[at:], b, shift)
	}
}
