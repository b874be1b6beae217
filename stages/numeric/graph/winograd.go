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

// suitsWinograd also asks that the products outweigh the transforms, and that most of the tiles' lines are wanted.
func suitsWinograd(c *correlation) bool {
	const fewestChannels = 4
	spare := tileHeight*c.tiles() - c.out.Height
	if c.Size != 3 || c.Stride != 1 {
		return false
	}
	if c.WholeTiles {
		return spare == 0
	}
	return spare <= c.tiles() && c.in.Channels >= fewestChannels
}

// tiles counts the tiles down the output. The last may reach past it.
func (c *correlation) tiles() int { return (c.out.Height + tileHeight - 1) / tileHeight }

// isHalf reports whether at most two lines of a tile are wanted. F(2, 3) then gives them, without two components.
func (c *correlation) isHalf(tile int) bool { return c.out.Height-tile*tileHeight <= tileHeight/2 }

// tilesWith counts those of some tiles that have a component. Only the last can lack it.
func (c *correlation) tilesWith(component, first, tiles int) int {
	if (component == 3 || component == 4) && c.isHalf(first+tiles-1) {
		return tiles - 1
	}
	return tiles
}

// newComponents spaces them unevenly, or all six would compete for the same sets of the cache.
func newComponents[T linalg.Float](scratch *linalg.Scratch[T], size int) (parts [components][]T) {
	const gap = 48 // three cache lines of float32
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

// A band is some tiles' components, of an input and of an output. It is as few tiles as leave the products
// enough rows, so that the transforms and the products meet in the first-level cache.
type band[T linalg.Float] struct {
	*correlation
	tiles     int
	v, m      [components][]T
	zeros     []T // a line of the input or the output
	rectified []T // six lines of the input
}

// bandPixels is the fewest rows that keep the product's kernel busy.
const bandPixels = 32

func newBand[T linalg.Float](scratch *linalg.Scratch[T], c *correlation, pixels int) band[T] {
	fewest := (pixels + c.out.Width - 1) / c.out.Width
	bands := max(1, c.tiles()/fewest) // A short last band would leave the kernel idle, so the others take its tiles.
	tiles := (c.tiles() + bands - 1) / bands
	b := band[T]{
		correlation: c, tiles: tiles,
		v: newComponents(scratch, tiles*c.padded.line()), m: newComponents(scratch, tiles*c.out.line()),
		zeros: scratch.Zeros(max(c.in.line(), c.out.line())), rectified: scratch.Vector(components * c.in.line()),
	}
	border, line := max(0, c.Padding)*c.in.Channels, c.padded.line()
	for _, v := range b.v {
		for at := 0; at <= len(v); at += line { // One line's right border touches the next one's left.
			clear(v[max(0, at-border):min(len(v), at+border)])
		}
	}
	return b
}

// transformInput applies Bᵀ to the six lines of x under each of some tiles, through ReLU if asked.
func (b *band[T]) transformInput(x []T, rectify bool, first, tiles int) {
	border, crop := max(0, b.Padding)*b.in.Channels, max(0, -b.Padding)*b.in.Channels
	length := b.in.line() - 2*crop
	for tile := range tiles {
		var d [components][]T
		for i := range d {
			y := (first+tile)*tileHeight + i - b.Padding
			switch {
			case y < 0 || y >= b.in.Height:
				d[i] = b.zeros
			case rectify:
				d[i] = b.rectified[i*length:][:length]
				linalg.Rectify(d[i], x[y*b.in.line()+crop:])
			default:
				d[i] = x[y*b.in.line()+crop:]
			}
		}
		v, at := &b.v, tile*b.padded.line()+border
		if b.isHalf(first + tile) {
			linalg.WinogradHalf(v[0][at:][:length], v[1][at:], v[2][at:], v[5][at:], d[0], d[1], d[2], d[3])
			continue
		}
		linalg.WinogradEnd(v[0][at:][:length], d[0], d[2], d[4])
		linalg.WinogradMiddle(v[1][at:][:length], v[2][at:], v[3][at:], v[4][at:], d[1], d[2], d[3], d[4])
		linalg.WinogradEnd(v[5][at:][:length], d[1], d[3], d[5])
	}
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

func correlateComponents[T linalg.Float](
	scratch *linalg.Scratch[T], c *correlation, x []T, rectify bool, f filter[T], biases, out []T,
) {
	b := newBand(scratch, c, bandPixels)
	m := &b.m
	line := c.out.line()
	unwanted := scratch.Vector(line)    // takes the lines of the last tile that lie past the image
	added := [components][]T{1: biases} // That component counts once in each line of a tile.
	rows := linalg.Windows[T]{Starts: c.pixels, Step: 1, Depth: c.run(), Segments: 1}
	for first := 0; first < c.tiles(); first += b.tiles {
		tiles := min(b.tiles, c.tiles()-first)
		b.transformInput(x, rectify, first, tiles)
		for i := range components {
			rows.Data = b.v[i]
			multiply(&rows, f[i], added[i], c.tilesWith(i, first, tiles)*c.out.Width, m[i])
		}
		for tile := range tiles {
			y, at := tileLines(out, first+tile, unwanted), tile*line
			if c.isHalf(first + tile) {
				linalg.WinogradHalfOutput(y[0], y[1], m[0][at:], m[1][at:], m[2][at:], m[5][at:])
				continue
			}
			linalg.WinogradOutput(y[0], y[1], y[2], y[3], m[0][at:], m[1][at:], m[2][at:], m[3][at:], m[4][at:], m[5][at:])
		}
	}
}

// componentGradient is filterGradient for the filter's components.
// Its band is the whole image, which makes the products deep.
func componentGradient[T linalg.Float](
	scratch *linalg.Scratch[T], c *correlation, x []T, rectify bool, dy []T, keep T, sum []T,
) {
	b := newBand(scratch, c, c.out.pixels())
	line := c.out.line()
	b.transformInput(x, rectify, 0, b.tiles)
	m := &b.m
	for tile := range b.tiles {
		y, at := tileLines(dy, tile, b.zeros[:line]), tile*line
		if c.isHalf(tile) {
			linalg.WinogradHalfSignal(m[0][at:][:line], m[1][at:], m[2][at:], m[5][at:], y[0], y[1])
			continue
		}
		linalg.WinogradSignal(m[0][at:][:line], m[1][at:], m[2][at:], m[3][at:], m[4][at:], m[5][at:], y[0], y[1], y[2], y[3])
	}
	for i := range components {
		tiles := c.tilesWith(i, 0, b.tiles)
		rows := linalg.Windows[T]{
			Data: b.v[i], RowStep: 1, Step: c.in.Channels, Depth: c.out.Width, SegmentStep: c.padded.line(), Segments: tiles,
		}
		deltas := linalg.InPlace(scratch, linalg.Shape(m[i], tiles*c.out.Width, c.out.Channels))
		linalg.Product(1, rows, deltas, keep, linalg.Shape(sum[i*c.run()*c.out.Channels:], c.run(), c.out.Channels))
	}
}

// fromComponents turns the gradient for the components into that for the filter, in place.
func fromComponents[T linalg.Float](sum []T) []T {
	u := linalg.Shape(sum, components, len(sum)/components)
	linalg.WinogradFilter(u.Row(0), u.Row(1), u.Row(2), u.Row(3), u.Row(4), u.Row(5))
	return sum[:len(sum)/2]
}
