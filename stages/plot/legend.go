package plot

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

type entry struct {
	label string
	look  *look // nil for a heading
}

type legend []entry

const (
	sampleWidth = 22
	lineHeight  = 14
	maxEntries  = 10 // for one column
)

// newLegend explains the colours of a column's levels, and the forms of several columns.
// Without such a column, the forms take the colours too.
func newLegend(heading string, colors []level, forms []string, marker bool) (l legend) {
	if heading != "" {
		l = append(l, entry{label: heading})
		for k, shown := 0, min(len(colors), maxEntries); k < shown; k++ {
			i := k * (len(colors) - 1) / max(1, shown-1)
			l = append(l, entry{colors[i].label, &look{colorOf(i, len(colors)), 0, marker}})
		}
	}
	for form := 0; len(forms) > 1 && form < len(forms); form++ {
		sample := look{ink, form, marker}
		if heading == "" {
			sample.color = colorOf(form, len(forms))
		} else if form == 0 {
			l = append(l, entry{})
		}
		l = append(l, entry{forms[form], &sample})
	}
	for i := range l {
		l[i].label = legible(l[i].label)
	}
	return l
}

func (l legend) width() (width vg.Length) {
	for _, e := range l {
		width = max(width, sampleWidth+5+style(10).Width(e.label))
	}
	return width
}

func (l legend) draw(c draw.Canvas) {
	text := style(10)
	text.YAlign = draw.YCenter
	for i, e := range l {
		at := vg.Point{X: c.Min.X, Y: c.Max.Y - vg.Length(i)*lineHeight - 10}
		if e.look != nil {
			if e.look.marker {
				c.DrawGlyph(e.look.glyph(), at.Add(vg.Point{X: sampleWidth / 2}))
			} else {
				c.StrokeLine2(e.look.line(), at.X, at.Y, at.X+sampleWidth, at.Y)
			}
			at.X += sampleWidth + 5
		}
		c.FillText(text, at.Add(vg.Point{Y: 1}), e.label)
	}
}
