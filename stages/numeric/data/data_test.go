package data

import (
	"slices"
	"testing"
)

func TestShapedNumbersMoveAsPixelsDo(t *testing.T) {
	const planes, side, rows = 2, 6, 20
	pixels := &Inputs{Width: planes * side * side, Side: side, Mean: []float64{0, 0}, Deviation: []float64{1, 1}}
	numbers := &Inputs{Width: pixels.Width, Grid: Shape{planes, side, side}}
	for i := range rows * pixels.Width {
		pixels.Pixels, numbers.Numbers = append(pixels.Pixels, byte(i)), append(numbers.Numbers, float64(byte(i)))
	}
	read := func(in *Inputs) []float64 {
		return Matrix[float64](nil, Examples{Inputs: in, Rows: Range(0, rows)}.Augment(Random("test", 0, 0)), 1).Data
	}
	if pixels.Shape() != numbers.Shape() || !slices.Equal(read(pixels), read(numbers)) ||
		slices.Equal(read(numbers), numbers.Numbers) {
		t.Error("the images differ, or did not move")
	}
}
