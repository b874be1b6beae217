package plot

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/boundlab/boundlab/stages/internal/plot/internal/picture"
	"github.com/boundlab/boundlab/stages/internal/plot/internal/tex"
)

type entry struct {
	label tex.Text
	look  *look // nil for a heading
}

// A legend is groups of entries. They run like lines of text, and each group starts a line unless all fit in one.
type legend [][]entry

// maxEntries is the most values of one column that a legend shows. Of more, it shows some, evenly spaced.
const maxEntries = 10

// colorEntries explains the colours of a column's values.
func colorEntries(heading tex.Text, colors []level, marker bool) []entry {
	entries := []entry{{label: slices.Concat(heading, tex.Plain(":"))}}
	if heading == nil {
		entries = nil
	}
	shown := min(len(colors), maxEntries)
	for k := range shown {
		i := k * (len(colors) - 1) / max(1, shown-1)
		entries = append(entries, entry{colors[i].label, &look{colorOf(i, len(colors)), 0, marker}})
	}
	return entries
}

// A setLegend is a legend's entries in their places, measured from its top left.
type setLegend struct {
	entries       []setEntry
	width, height vg.Length
}

type setEntry struct {
	label tex.Box
	look  *look
	at    vg.Point
}

// set breaks the legend into lines of at most the given width.
func (l legend) set(width vg.Length) setLegend {
	all := legend{slices.Concat(l...)}.flow(width)
	if slices.ContainsFunc(all.entries, func(e setEntry) bool { return e.at.Y != all.entries[0].at.Y }) {
		return l.flow(width)
	}
	return all
}

func (l legend) flow(width vg.Length) (s setLegend) {
	const entryGap, lineGap = 7, 1.5
	// All entries sink as far as the tallest must, so that those of a line share its baseline.
	var lowered vg.Point
	for _, e := range slices.Concat(l...) {
		lowered.Y = min(lowered.Y, -small(e.label).Ascent)
	}
	for _, group := range l {
		at := vg.Point{Y: -s.height}
		for _, e := range group {
			sample := e.look.sampleWidth()
			label := e.label.Set(smallType, width-sample, tex.Left)
			if at.X > 0 && at.X+sample+label.Width > width {
				at = vg.Point{Y: -s.height}
			}
			s.entries = append(s.entries, setEntry{label, e.look, at.Add(lowered)})
			s.width = max(s.width, at.X+sample+label.Width)
			s.height = max(s.height, -at.Y-lowered.Y+label.Descent+lineGap)
			at.X += sample + label.Width + entryGap
		}
	}
	return s
}

// sampleWidth is the room of a look's sample, with the gap before its label.
func (l *look) sampleWidth() vg.Length {
	switch {
	case l == nil:
		return 0
	case l.marker:
		return 2*markerRadius + gap
	}
	return 14 + gap // Enough to tell the dashes apart.
}

func (s setLegend) draw(p *picture.Picture, topLeft vg.Point) {
	for _, e := range s.entries {
		baseline := topLeft.Add(e.at)
		start := baseline.Add(vg.Point{Y: smallType * 0.3}) // the middle of a small letter
		sample := e.look.sampleWidth()
		switch {
		case e.look == nil:
		case e.look.marker:
			pen, path := e.look.glyph(markerRadius)
			p.Draw(pen, path, start.Add(vg.Point{X: markerRadius}))
		default:
			p.Line(e.look.line(), start, start.Add(vg.Point{X: sample - gap}))
		}
		p.Write(e.label, picture.TopLeft, baseline.Add(vg.Point{X: sample, Y: e.label.Ascent}), 0)
	}
}
