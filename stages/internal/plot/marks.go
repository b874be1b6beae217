package plot

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
)

// A mark is a value at its place, with the ends of its bar or band. An infinite end runs to the panel's edge.
type mark struct {
	place, value, low, high float64
	row                     int // the first behind it
}

type series struct {
	look
	marks    []mark
	sideways bool // the places lie along y
	crowded  bool // the figure has so many markers that they should be small
}

// extents returns what some series cover.
func extents(all []series) (places, values extent) {
	places, values = noExtent, noExtent
	for _, s := range all {
		for _, m := range s.marks {
			places = places.with(m.place)
			values = values.with(m.value, m.low, m.high)
		}
	}
	return places, values
}

// dodge moves the series that share one of so many named places a little apart, so that none hides another.
// It returns the most that share a place.
func dodge(all []series, places int) (most int) {
	const widestStep, widestGroup = 0.25, 0.7 // in units of the distance between places
	together := make([][]int, places)
	for i, s := range all {
		for _, m := range s.marks {
			there := &together[int(m.place)]
			if len(*there) == 0 || (*there)[len(*there)-1] != i {
				*there = append(*there, i)
				most = max(most, len(*there))
			}
		}
	}
	for i, s := range all {
		for j, m := range s.marks {
			there := together[int(m.place)]
			rank, _ := slices.BinarySearch(there, i)
			step := min(widestStep, widestGroup/float64(len(there)))
			if s.sideways { // The first series is on top, as in the legend.
				step = -step
			}
			s.marks[j].place += step * (float64(rank) - float64(len(there)-1)/2)
		}
	}
	return most
}

// at is where a value lies at a place.
func (s series) at(v view, place, value float64) vg.Point {
	if s.sideways {
		return v.at(value, place)
	}
	return v.at(place, value)
}

// draw makes a line in its band. It leaves out what could not be seen, so that a million rows make a small file.
func (s series) draw(v view) {
	if len(s.marks) == 1 {
		markers{s}.draw(v)
		return
	}
	var line, lower, upper []vg.Point
	banded := false
	for _, m := range s.thinned(v) {
		line = append(line, s.at(v, m.place, m.value))
		lower = append(lower, s.at(v, m.place, m.low))
		upper = append(upper, s.at(v, m.place, m.high))
		banded = banded || m.high > m.low
	}
	if banded {
		slices.Reverse(upper)
		v.Line(faded(s.color, 50), append(lower, upper...)...)
	}
	// The rasterizer's time grows as the square of a stroke's length, so a jagged line is drawn in parts.
	const longestStroke = 2000
	for len(line) > 1 {
		count := 2
		for length := 0.0; count < len(line) && length < longestStroke; count++ {
			length += math.Abs(float64(line[count].Y - line[count-1].Y))
		}
		v.Line(s.line(), line[:count]...)
		line = line[count-1:]
	}
}

// markers draws the series of a scatter, with all their bars under all their markers.
type markers []series

// draw stacks the marks in the order of their rows, as the order of their colours would let one colour hide the rest.
func (all markers) draw(v view) {
	bars, glyphs := pile{}, pile{}
	for _, s := range all {
		radius, side := vg.Length(markerRadius), vg.Length(0.2)
		if s.crowded {
			radius, side = 1.3, 1.5
		}
		square := func(p vg.Point) uint64 { return uint64(p.X/side)<<32 | uint64(p.Y/side) }
		pen, glyph := s.glyph(radius)
		for _, m := range slices.Backward(s.marks) {
			point := s.at(v, m.place, m.value)
			// A marker does not hide one of another form.
			if at := (spot{square(point), uint64(s.form)}); glyphs.shows(at, m.row) {
				glyphs[at] = piled{picture.Shape{Path: glyph, At: point, Pen: pen}, m.row, s.form}
			}
			if m.low == m.high {
				continue
			}
			low, high := s.at(v, m.place, m.low), s.at(v, m.place, m.high)
			if at := (spot{square(low), square(high)}); bars.shows(at, m.row) {
				bars[at] = piled{picture.Shape{Path: picture.Through(low, high), Pen: s.bar()}, m.row, s.form}
			}
		}
	}
	bars.draw(v)
	glyphs.draw(v)
}

// A pile keeps only the topmost of the shapes at each spot, since it hides the others.
type pile map[spot]piled

// A spot is a small square of the panel with a marker's form, or the two squares that a bar joins.
type spot [2]uint64

type piled struct {
	picture.Shape
	row, form int
}

func (p pile) shows(at spot, row int) bool {
	top, taken := p[at]
	return !taken || row >= top.row
}

func (p pile) draw(v view) {
	bottomUp := func(a, b piled) int { return cmp.Or(a.row-b.row, a.form-b.form) }
	for _, top := range slices.SortedFunc(maps.Values(p), bottomUp) {
		v.Shapes = append(v.Shapes, top.Shape)
	}
}

// thinned keeps, of the marks within each third of a point, those that reach furthest down and up: by their values,
// and by their bands.
func (s series) thinned(v view) (kept []mark) {
	places, length := v.x, v.area.Size().X
	if s.sideways {
		places, length = v.y, v.area.Size().Y
	}
	for marks := s.marks; len(marks) > 0; {
		edge := places.share(marks[0].place) + 1/(3*float64(length))
		var least, most, lowest, highest int
		count := 1
		for ; count < len(marks) && places.share(marks[count].place) < edge; count++ {
			m := marks[count]
			if m.value < marks[least].value {
				least = count
			}
			if m.value > marks[most].value {
				most = count
			}
			if m.low < marks[lowest].low {
				lowest = count
			}
			if m.high > marks[highest].high {
				highest = count
			}
		}
		extremes := []int{least, most, lowest, highest}
		slices.Sort(extremes)
		for _, i := range slices.Compact(extremes) {
			kept = append(kept, marks[i])
		}
		marks = marks[count:]
	}
	return kept
}
