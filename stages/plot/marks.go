package plot

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A mark is a point with its band.
type mark struct{ x, y, low, high float64 }

type series struct {
	look
	marks   []mark
	crowded bool // the figure has so many markers that they should be small
}

func (s series) DataRange() (left, right, bottom, top float64) {
	left, right, bottom, top = math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, m := range s.marks {
		left, right, bottom, top = min(left, m.x), max(right, m.x), min(bottom, m.low), max(top, m.high)
	}
	return left, right, bottom, top
}

// Plot draws no more than can be seen, so that a million rows make a small file.
func (s series) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	at := func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} }
	if s.marker || len(s.marks) == 1 {
		s.plotMarkers(c, at)
		return
	}
	var line, lower, upper []vg.Point
	banded := false
	for _, m := range thin(s.marks, toX) {
		line, lower, upper = append(line, at(m.x, m.y)), append(lower, at(m.x, m.low)), append(upper, at(m.x, m.high))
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
		point := at(m.x, m.y)
		if spot := uint64(point.X/cell)<<32 | uint64(point.Y/cell); !covered[spot] {
			if covered[spot] = true; m.high > m.low {
				c.StrokeLines(draw.LineStyle{Color: s.color, Width: 0.75}, []vg.Point{at(m.x, m.low), at(m.x, m.high)})
			}
			c.DrawGlyph(glyph, point)
		}
	}
}

// thin keeps the lowest and the highest of the marks within each half point of width.
func thin(marks []mark, toX func(float64) vg.Length) (kept []mark) {
	for len(marks) > 0 {
		edge, count, low, high := toX(marks[0].x)+0.5, 1, 0, 0
		for ; count < len(marks) && toX(marks[count].x) < edge; count++ {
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
