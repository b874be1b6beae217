package plot

import (
	"math"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

// Sizes are in points, at the default font size. They suit a figure that is printed as it comes beside 10-point text.
const (
	smallType  = 8 // of ticks and legends
	largeType  = 9 // of titles and axes' labels
	margin     = 2
	gap        = 3.0 // between a text and its neighbour
	tickLength = 2.5
	panelGap   = 9.0

	// columnWidth fits a column of the usual two-column styles, and twice it fits their page.
	columnWidth = 8 * vg.Centimeter
	// Rather than let a panel be narrower than is readable, the default width grows until it is comfortable.
	// Below the least size, the figure is refused.
	comfortableWidth  = 90
	comfortableHeight = 70
	readableWidth     = 65
	leastPanel        = 20
	// A panel is by default this share of its width high, within reason.
	aspect        = 0.7
	tallestPanel  = 135
	tallestSquare = 190

	rowHeight = 10.5 // of a name up the side
	maxRows   = 100  // Beyond so many names, only some places are named.
)

func small(t tex.Text) tex.Box { return t.Set(smallType, tex.Unbroken, tex.Left) }

// A layout is a figure's text, set, and the room that each part has.
type layout struct {
	width, height vg.Length
	columns, rows int
	panel         vg.Point // the size of one, within its axes

	title, xLabel, yLabel, barLabel tex.Box
	panelTitles                     []tex.Box
	legend                          setLegend
	xTicks, yTicks, barTicks        []tick
	slanted                         bool // the labels of the ticks along x

	// The room round the grid of panels, between its columns, and for a title over each panel.
	left, right, top, bottom, between, overPanel vg.Length
}

// fitted lays the figure out. The text depends on the panels' size, which depends on the room that the text leaves,
// so it starts from a guess and goes round a few times.
func (f *figure) fitted() (*layout, error) {
	const rounds = 3
	l := &layout{panel: vg.Point{X: columnWidth, Y: f.defaultPanelHeight(columnWidth)}}
	l.setWidth(f)
	for range rounds {
		l.setTicks(f)
		l.setWidth(f)
		l.setLabels(f)
		l.setHeight(f)
	}
	return l, l.check(f)
}

// grid is the size of all the panels together.
func (l *layout) grid() vg.Point {
	return vg.Point{
		X: vg.Length(l.columns)*(l.panel.X+l.between) - l.between,
		Y: vg.Length(l.rows)*(l.panel.Y+l.overPanel+panelGap/2) - l.overPanel - panelGap/2,
	}
}

// setTicks chooses the ticks, and the room at the sides that they and the labels there need.
func (l *layout) setTicks(f *figure) {
	across, up := max(leastPanel, l.panel.X), max(leastPanel, l.panel.Y)
	l.xTicks, l.yTicks = f.x.ticks(across, sideBySide), f.y.ticks(up, stacked)
	l.slanted = f.x.words && len(l.xTicks) < len(f.x.names)
	if l.slanted {
		l.xTicks = f.x.ticks(across, slanting)
	}
	var pastLeft, pastRight vg.Length // how far labels along x stick out
	for _, t := range l.xTicks {
		toLeft, toRight := t.label.Width/2, t.label.Width/2
		if l.slanted {
			toLeft, toRight = t.label.Width/math.Sqrt2, 0
		}
		pastLeft = max(pastLeft, toLeft-vg.Length(t.share)*across)
		pastRight = max(pastRight, toRight-vg.Length(1-t.share)*across)
	}
	l.between = panelGap
	if !l.slanted { // Slanted labels slide under their neighbours.
		l.between = max(panelGap, pastLeft+pastRight+smallType)
	}
	l.yLabel = f.y.label.Set(largeType, max(comfortableHeight, l.grid().Y), tex.Centred)
	l.left = margin + max(pastLeft, l.besideY())
	l.right = margin + max(pastRight, margin)
	if f.bar != nil {
		l.barTicks = f.bar.ticks(l.barHeight(), stacked)
		l.barLabel = f.bar.label.Set(largeType, max(comfortableHeight, l.barHeight()), tex.Centred)
		l.right = margin + panelGap + barThickness + tickLength + gap/2 + widest(l.barTicks) + heightOf(l.barLabel)
	}
}

// besideY is the room that the y axis' ticks and label take.
func (l *layout) besideY() vg.Length {
	return heightOf(l.yLabel) + widest(l.yTicks) + tickLength + gap/2
}

func (l *layout) barHeight() vg.Length { return max(leastPanel, min(l.grid().Y, tallestSquare)) }

// heightOf is the room of a text with its gap, which is none if it is empty.
func heightOf(text tex.Box) vg.Length {
	if text.Width == 0 {
		return 0
	}
	return text.Height() + gap
}

func widest(ticks []tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, t.label.Width)
	}
	return width
}

// setWidth chooses the number of columns, and shares the width among them.
func (l *layout) setWidth(f *figure) {
	l.columns = min(len(f.panels), 3)
	if len(f.panels) == 4 {
		l.columns = 2
	}
	sides := l.left + l.right - l.between
	l.width = f.width / f.zoom
	if f.width == 0 {
		l.width = l.defaultWidth(f, sides)
	} else if f.height == 0 { // Panels that would be narrow go into more rows.
		l.columns = max(1, min(l.columns, int((l.width-sides)/(readableWidth+l.between))))
	}
	l.rows = (len(f.panels) + l.columns - 1) / l.columns
	l.panel.X = (l.width-sides)/vg.Length(l.columns) - l.between
}

// defaultWidth is a column's or a page's, unless the labels need more.
func (l *layout) defaultWidth(f *figure, sides vg.Length) vg.Length {
	withPanels := func(width vg.Length) vg.Length { return sides + vg.Length(l.columns)*(width+l.between) }
	width := columnWidth * vg.Length(min(l.columns, 2))
	if width < withPanels(readableWidth) {
		width = withPanels(comfortableWidth)
	}
	if f.x.words { // It grows, up to a page's width, until every name along x shows.
		names := vg.Length(len(f.x.names)) * (smallType + 1) * math.Sqrt2
		width = max(width, min(2*columnWidth, withPanels(names)))
	}
	return width
}

// setLabels breaks the texts above and below the panels into lines, and finds the room that they need.
func (l *layout) setLabels(f *figure) {
	full := l.width - 2*margin
	l.title = f.title.Set(largeType, full, tex.Centred)
	l.legend = f.legend.set(full)
	l.xLabel = f.x.label.Set(largeType, full, tex.Centred)
	l.panelTitles, l.overPanel = nil, panelGap/2
	for _, p := range f.panels {
		title := p.title.Set(smallType, max(leastPanel, l.panel.X), tex.Centred)
		l.panelTitles = append(l.panelTitles, title)
		l.overPanel = max(l.overPanel, heightOf(title))
	}
	l.top = margin + heightOf(l.title) + l.legend.height + l.overPanel
	var underPanel vg.Length
	for _, t := range l.xTicks {
		underPanel = max(underPanel, t.label.Height())
	}
	if l.slanted {
		underPanel = (underPanel + widest(l.xTicks)) / math.Sqrt2
	}
	l.bottom = margin + heightOf(l.xLabel) + underPanel + gap/2 + tickLength
}

func (l *layout) setHeight(f *figure) {
	l.panel.Y = f.defaultPanelHeight(l.panel.X)
	l.height = l.top + l.grid().Y + l.bottom
	if f.height > 0 {
		l.panel.Y += (f.height/f.zoom - l.height) / vg.Length(l.rows)
		l.height = f.height / f.zoom
	}
}

func (f *figure) defaultPanelHeight(width vg.Length) vg.Length {
	if f.square {
		return min(width, tallestSquare)
	}
	height := max(comfortableHeight, min(aspect*width, tallestPanel))
	if !f.y.words {
		return height
	}
	// A few names get rows of twice the height, and many get what they need.
	rows := vg.Length(min(len(f.y.names), maxRows))
	return max(rows*f.y.rowNeeded(max(rowHeight, f.marksHeight)), min(height, max(comfortableHeight, 2*rows*rowHeight)))
}

// rowNeeded is the height of the axis' tallest name, or the given one if that is more.
func (a *axis) rowNeeded(least vg.Length) vg.Length {
	for _, name := range a.names[:min(len(a.names), maxRows)] {
		least = max(least, stacked(small(name))+slack)
	}
	return least
}

// slack keeps rounding from deciding whether names fit.
const slack = 0.01

// check refuses a size that leaves the data no room, and says what would do.
func (l *layout) check(f *figure) error {
	centimetres := func(size vg.Length) float64 { return math.Ceil(float64(size*f.zoom/vg.Centimeter)*10) / 10 }
	if lack := leastPanel - l.panel.X; lack > 0 {
		return registry.Faultf("width", "the labels leave no room for the data: give %gcm, or a smaller font_size",
			centimetres(l.width+vg.Length(l.columns)*(lack+leastPanel)))
	}
	needed := vg.Length(leastPanel)
	if f.y.words && len(f.y.names) <= maxRows {
		needed = max(needed, vg.Length(len(f.y.names))*f.y.rowNeeded(0))
	}
	if lack := needed - l.panel.Y; lack > slack {
		return registry.Faultf("height", "the labels and the data need more: give %gcm, or a smaller font_size",
			centimetres(l.height+vg.Length(l.rows)*lack))
	}
	return nil
}
