package graph

import "github.com/boundlab/boundlab/stages/numeric/linalg"

// Winograd's F(4, 3), down the columns only, halves the multiplications of a 3 × 3 correlation. Each tile of four
// lines of output comes from six components, and each component is a correlation with a 1 × 3 window.
// In one direction, the transforms work on whole lines, and even an 8 × 8 image leaves the products enough rows.
const tileHeight, components = 4, 6

// filterTransform is G: it turns the three lines of a filter into its components.
var filterTransform = [components][3]float64{
	{1. / 4, 0, 0},
	{-1. / 6, -1. / 6, -1. / 6},
	{-1. / 6, 1. / 6, -1. / 6},
	{1. / 24, 1. / 12, 1. / 6},
	{1. / 24, -1. / 12, 1. / 6},
	{0, 0, 1},
}

// suitsWinograd also asks that most of the tiles' lines are wanted.
func suitsWinograd(c *correlation) bool {
	spare := tileHeight*c.tiles() - c.out.Height
	return c.Size == 3 && c.Stride == 1 && (spare == 0 || spare <= c.tiles() && !c.WholeTiles)
}

// tiles counts the tiles down the output. The last may reach past it.
func (c *correlation) tiles() int { return (c.out.Height + tileHeight - 1) / tileHeight }

// newComponents spaces them unevenly, or all six would compete for the same sets of the cache.
func newComponents[T linalg.Float](scratch *linalg.Scratch[T], size int) (parts [components][]T) {
	const gap = 48
	all := scratch.Vector(components * (size + gap))
	for i := range parts {
		parts[i] = all[i*(size+gap):][:size]
	}
	return parts
}

func packComponents[T linalg.Float](memory *linalg.Scratch[T], weights linalg.Matrix[T]) (packed filter[T]) {
	var scratch linalg.Scratch[T]
	defer scratch.Release()
	lines := linalg.Shape(weights.Data, 3, len(weights.Data)/3)
	component := scratch.Matrix(weights.Rows/3, weights.Cols)
	for _, factors := range filterTransform {
		clear(component.Data)
		for line, factor := range factors {
			linalg.Axpy(component.Data, lines.Row(line), T(factor))
		}
		packed = append(packed, packColumns(memory, component))
	}
	return packed
}

// inputComponents applies Bᵀ to each six lines of a padded image.
func inputComponents[T linalg.Float](scratch *linalg.Scratch[T], c *correlation, padded []T) [components][]T {
	line := c.padded.line()
	v := newComponents(scratch, c.tiles()*line)
	for at := 0; at < len(v[0]); at += line {
		d := padded[tileHeight*at:]
		linalg.WinogradEnd(v[0][at:][:line], d, d[2*line:], d[4*line:])
		linalg.WinogradMiddle(v[1][at:][:line], v[2][at:], v[3][at:], v[4][at:], d[line:], d[2*line:], d[3*line:], d[4*line:])
		linalg.WinogradEnd(v[5][at:][:line], d[line:], d[3*line:], d[5*line:])
	}
	return v
}

// tileLines returns the lines of an image's tile, with spare for those past its end.
func tileLines[T linalg.Float](image []T, tile int, spare []T) (lines [tileHeight][]T) {
	for i := range lines {
		lines[i] = spare
		if at := (tile*tileHeight + i) * len(spare); at < len(image) {
			lines[i] = image[at:][:len(spare)]
		}
	}
	return lines
}

func correlateComponents[T linalg.Float](scratch *linalg.Scratch[T], c *correlation, padded []T, f filter[T], out []T) {
	line := c.out.line()
	v, m := inputComponents(scratch, c, padded), newComponents(scratch, c.tiles()*line)
	for i := range components {
		rows := linalg.Windows[T]{Data: v[i], Starts: c.pixels, Step: 1, Depth: c.run(), Segments: 1}
		multiply(rows, f[i], linalg.Shape(m[i], c.tiles()*c.out.Width, c.out.Channels))
	}
	unwanted := scratch.Vector(line)
	for tile := range c.tiles() {
		y, at := tileLines(out, tile, unwanted), tile*line
		linalg.WinogradOutput(y[0], y[1], y[2], y[3], m[0][at:], m[1][at:], m[2][at:], m[3][at:], m[4][at:], m[5][at:])
	}
}

// componentGradient is filterGradient for the filter's components.
func componentGradient[T linalg.Float](scratch *linalg.Scratch[T], c *correlation, padded, dy []T, keep T, sum []T) {
	line := c.out.line()
	v, m := inputComponents(scratch, c, padded), newComponents(scratch, c.tiles()*line)
	zeros := scratch.Zeros(line)
	for tile := range c.tiles() {
		y, at := tileLines(dy, tile, zeros), tile*line
		linalg.WinogradSignal(m[0][at:][:line], m[1][at:], m[2][at:], m[3][at:], m[4][at:], m[5][at:], y[0], y[1], y[2], y[3])
	}
	for i := range components {
		rows := linalg.Windows[T]{
			Data: v[i], RowStep: 1, Step: c.in.Channels, Depth: c.out.Width, SegmentStep: c.padded.line(), Segments: c.tiles(),
		}
		deltas := linalg.InPlace(scratch, linalg.Shape(m[i], c.tiles()*c.out.Width, c.out.Channels))
		linalg.Product(1, rows, deltas, keep, linalg.Shape(sum[i*c.run()*c.out.Channels:], c.run(), c.out.Channels))
	}
}

// fromComponents turns the gradient for the components into that for the filter, in place.
func fromComponents[T linalg.Float](sum []T) []T {
	u := linalg.Shape(sum, components, len(sum)/components)
	linalg.WinogradFilter(u.Row(0), u.Row(1), u.Row(2), u.Row(3), u.Row(4), u.Row(5))
	return sum[:len(sum)/2]
}
