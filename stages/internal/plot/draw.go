package plot

import (
	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

var (
	axisPen = picture.Pen{Color: picture.Ink, Width: 0.5}
	gridPen = picture.Pen{Color: rgb(0xe4e7eb), Width: 0.4}
)

// draw puts each part of the figure where its layout has room for it.
func (f *figure) draw() (*picture.Picture, error) {
	l, err := f.fitted()
	if err != nil {
		return nil, err
	}
	p := &picture.Picture{Width: l.width, Height: l.height, Zoom: f.zoom}
	grid := vg.Rectangle{Min: vg.Point{X: l.left, Y: l.bottom}}
	grid.Max = grid.Min.Add(l.grid())
	// Text is centred on the panels, as far as the figure's edges allow.
	centre := func(width vg.Length) vg.Length { return within(l.width, (grid.Min.X+grid.Max.X)/2, width) }
	top := l.height - margin
	p.Write(l.title, picture.Top, vg.Point{X: centre(l.title.Width), Y: top}, 0)
	l.legend.draw(p, vg.Point{X: centre(l.legend.width) - l.legend.width/2, Y: top - heightOf(l.title)})
	p.Write(l.xLabel, picture.Bottom, vg.Point{X: centre(l.xLabel.Width), Y: margin}, 0)
	middle := within(l.height, (grid.Min.Y+grid.Max.Y)/2, l.yLabel.Width)
	p.Write(l.yLabel, picture.Top, vg.Point{X: l.left - l.besideY(), Y: middle}, 90)
	for i, panel := range f.panels {
		v := view{Picture: p, area: l.area(i), x: &f.x, y: &f.y, xTicks: l.xTicks, yTicks: l.yTicks}
		for _, layer := range panel.layers {
			layer.draw(v)
		}
		p.Write(l.panelTitles[i], picture.Bottom, v.atShares(0.5, 1).Add(vg.Point{Y: gap / 2}), 0)
		// The panels share their axes, so only the outer ones have numbers.
		v.drawX(i+l.columns >= len(f.panels), l.slanted)
		v.drawY(i%l.columns == 0)
	}
	if f.bar != nil {
		f.bar.draw(p, l, grid.Max.Add(vg.Point{X: panelGap, Y: -l.barHeight()}))
	}
	return p, nil
}

// within moves the middle of something until it lies within the margins of a side.
func within(side, middle, size vg.Length) vg.Length {
	return max(margin+size/2, min(middle, side-margin-size/2))
}

// area is that of a panel, within its axes.
func (l *layout) area(panel int) vg.Rectangle {
	column, fromBottom := vg.Length(panel%l.columns), vg.Length(l.rows-1-panel/l.columns)
	corner := vg.Point{
		X: l.left + column*(l.panel.X+l.between),
		Y: l.bottom + fromBottom*(l.panel.Y+l.overPanel+panelGap/2),
	}
	return vg.Rectangle{Min: corner, Max: corner.Add(l.panel)}
}

func (v view) drawX(labelled, slanted bool) {
	v.Line(axisPen, v.atShares(0, 0), v.atShares(1, 0))
	anchor, degrees := picture.Top, 0.0
	if slanted {
		anchor, degrees = picture.Anchor{X: 1, Y: 0.75}, 45
	}
	for _, t := range v.xTicks {
		label, at := t.mark(v.Picture, v.atShares(t.share, 0), vg.Point{Y: -1})
		if labelled {
			v.Write(label, anchor, at, degrees)
		}
	}
}

func (v view) drawY(labelled bool) {
	v.Line(axisPen, v.atShares(0, 0), v.atShares(0, 1))
	for _, t := range v.yTicks {
		label, at := t.mark(v.Picture, v.atShares(0, t.share), vg.Point{X: -1})
		if labelled {
			v.Write(label, picture.Right, at, 0)
		}
	}
}

// mark draws a tick outwards from a point of its axis, and returns its label and where that goes.
func (t tick) mark(p *picture.Picture, from, outwards vg.Point) (tex.Box, vg.Point) {
	length := vg.Length(tickLength)
	if t.minor {
		length /= 2
	}
	p.Line(axisPen, from, from.Add(outwards.Scale(length)))
	return t.label, from.Add(outwards.Scale(tickLength + gap/2))
}

// grid draws faint lines at the labelled ticks.
type grid struct{}

func (grid) draw(v view) {
	for _, t := range majors(v.xTicks) {
		v.Line(gridPen, v.atShares(t.share, 0), v.atShares(t.share, 1))
	}
	for _, t := range majors(v.yTicks) {
		v.Line(gridPen, v.atShares(0, t.share), v.atShares(1, t.share))
	}
}
