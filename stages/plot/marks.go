package plot

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A mark is a value at its place, with the ends of its bar or band. An infinite end runs to the panel's edge.
type mark struct{ place, value, low, high float64 }

type series struct {
	look
	marks    []mark
	sideways bool // the places lie along y
	crowded  bool // the figure has so many markers that they should be small
}

func (s series) DataRange() (left, right, bottom, top float64) {
	places, values := noExtent, noExtent
	for _, m := range s.marks {
		places = places.with(m.place)
		values = values.with(m.value, m.low, m.high)
	}
	if s.sideways {
		places, values = values, places
	}
	return places.low, places.high, values.low, values.high
}

// dodge moves the series that share one of so many named places a little apart, so that none hides another.
func dodge(all []series, places int) {
	const widestStep, widestGroup = 0.25, 0.7 // in units of the distance between places
	sharing := make([][]int, places)
	for i, s := range all {
		for _, m := range s.marks {
			there := &sharing[int(m.place)]
			if len(*there) == 0 || (*there)[len(*there)-1] != i {
				*there = append(*there, i)
			}
		}
	}
	for i, s := range all {
		for j, m := range s.marks {
			there := sharing[int(m.place)]
			rank, _ := slices.BinarySearch(there, i)
			step := min(widestStep, widestGroup/float64(len(there)))
			if s.sideways { // The first series is on top, as in the legend.
				step = -step
			}
			s.marks[j].place += step * (float64(rank) - float64(len(there)-1)/2)
		}
	}
}

// Plot draws no more than can be seen, so that a million rows make a small file.
func (s series) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	at := func(x, y float64) vg.Point {
		if s.sideways {
			x, y = y, x
		}
		return vg.Point{X: toX(max(p.X.Min, min(p.X.Max, x))), Y: toY(max(p.Y.Min, min(p.Y.Max, y)))}
	}
	toPlace := toX
	if s.sideways {
		toPlace = toY
	}
	if s.marker || len(s.marks) == 1 {
		s.plotMarkers(c, at)
		return
	}
	var line, lower, upper []vg.Point
	banded := false
	for _, m := range thin(s.marks, toPlace) {
		line, lower, upper = append(line, at(m.place, m.value)), append(lower, at(m.place, m.low)), append(upper, at(m.place, m.high))
		banded = banded || m.high > m.low
	}
	if slices.Reverse(upper); banded {
		c.FillPolygon(faded(s.color, 45), append(lower, upper...))
	}
	for len(line) > 1 { // the rasterizer's time grows as the square of a stroke's length
		count := 2
		for length := 0.0; count < len(line) && length < 3000; count++ {
			length += math.Abs(float64(line[count].Y - line[count-1].Y))
		}
		c.StrokeLines(s.line(), line[:count])
		line = line[count-1:]
	}
}

func (s series) plotMarkers(c draw.Canvas, at func(x, y float64) vg.Point) {
	glyph, cell := s.glyph(), vg.Length(0.25)
	if s.crowded {
		glyph.Radius, cell = 1.5, 2
	}
	covered := map[uint64]bool{}
	for _, m := range s.marks {
		point := at(m.place, m.value)
		if spot := uint64(point.X/cell)<<32 | uint64(point.Y/cell); !covered[spot] {
			if covered[spot] = true; m.high > m.low {
				c.StrokeLines(draw.LineStyle{Color: s.color, Width: 0.75}, []vg.Point{at(m.place, m.low), at(m.place, m.high)})
			}
			c.DrawGlyph(glyph, point)
		}
	}
}

// thin keeps the lowest and the highest of the marks within each half point of width.
func thin(marks []mark, toX func(float64) vg.Length) (kept []mark) {
	for len(marks) > 0 {
		edge, count, low, high := toX(marks[0].place)+0.5, 1, 0, 0
		for ; count < len(marks) && toX(marks[count].place) < edge; count++ {
			if marks[count].low < marks[low].low {
				low = count
			} else if marks[count].high > marks[high].high {
				high = count
			}
		}
		if kept = append(kept, marks[min(low, high)]); low != high {
			kept = append(kept, marks[max(low, high)])
		}
		marks = marks[count:]
	}
	return kept
}

// grid draws faint lines at the labelled ticks.
type grid struct{}

func (grid) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	faint := draw.LineStyle{Color: rgb(0xe4e7eb), Width: 0.5}
	for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		if !tick.IsMinor() {
			c.StrokeLine2(faint, toX(tick.Value), c.Min.Y, toX(tick.Value), c.Max.Y)
		}
	}
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		if !tick.IsMinor() {
			c.StrokeLine2(faint, c.Min.X, toY(tick.Value), c.Max.X, toY(tick.Value))
		}
	}
}
