package tex

import (
	"strings"
	"sync"

	"codeberg.org/go-fonts/latin-modern/lmmath"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// TextFont is the TrueType file of the font of all runs.
var TextFont = liberationsansregular.TTF

// The fonts are read when a figure first needs them. Latin Modern is LaTeX's own.
var (
	textFace = sync.OnceValue(func() face { return face{must(sfnt.Parse(TextFont))} })
	mathFace = sync.OnceValue(func() face { return face{must(sfnt.Parse(lmmath.TTF))} })
)

// must is for the embedded fonts, which cannot fail to read.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The room of a line of text above and below its baseline, in ems.
const textAscent, textDescent = 0.8, 0.22

// mathSize enlarges Latin Modern, whose small letters are lower than Liberation's.
const mathSize = 1.15

// A face gives a font's glyphs at a type size of 1.
type face struct{ *sfnt.Font }

// em is the size at which glyphs are read, large enough that rounding does not show.
const em = fixed.Int26_6(1 << 16)

func inEms(x fixed.Int26_6) vg.Length { return vg.Length(x) / vg.Length(em) }

// index is 0 for a character that the font lacks.
func (f face) index(r rune) sfnt.GlyphIndex { return must(f.GlyphIndex(nil, r)) }

func (f face) advance(r rune) vg.Length {
	return inEms(must(f.GlyphAdvance(nil, f.index(r), em, font.HintingNone)))
}

// glyph returns a character as ink, and the bounds of that ink.
func (f face) glyph(r rune) (Box, vg.Rectangle) {
	point := func(p fixed.Point26_6) vg.Point { return vg.Point{X: inEms(p.X), Y: -inEms(p.Y)} }
	segments := must(f.LoadGlyph(nil, f.index(r), em, nil))
	var path vg.Path
	for _, s := range segments {
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(point(s.Args[0]))
		case sfnt.SegmentOpLineTo:
			path.Line(point(s.Args[0]))
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves.
			from, to := path[len(path)-1].Pos, point(s.Args[1])
			control := point(s.Args[0]).Scale(2)
			path.CubeTo(from.Add(control).Scale(1./3), to.Add(control).Scale(1./3), to)
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(point(s.Args[0]), point(s.Args[1]), point(s.Args[2]))
		}
	}
	box := Box{Width: f.advance(r)}
	if path == nil {
		return box, vg.Rectangle{}
	}
	edges := segments.Bounds()
	bounds := vg.Rectangle{
		Min: point(fixed.Point26_6{X: edges.Min.X, Y: edges.Max.Y}),
		Max: point(fixed.Point26_6{X: edges.Max.X, Y: edges.Min.Y}),
	}
	box.Ascent, box.Descent = bounds.Max.Y, -bounds.Min.Y
	box.Ink = []vg.Path{path}
	return box, bounds
}

// words sets one line of plain text. Symbols that only the font of mathematics has, such as ∇, come from there.
func words(text string, size vg.Length) Box {
	line := Box{Ascent: textAscent, Descent: textDescent}
	start := 0
	for i, r := range text {
		if textFace().index(r) == 0 && mathFace().index(r) != 0 {
			symbol, _ := mathFace().glyph(r)
			line.extend(run(text[start:i]))
			line.extend(symbol.scaled(mathSize, mathSize))
			start = i + len(string(r))
		}
	}
	line.extend(run(text[start:]))
	return line.scaled(size, size)
}

// run leaves the spaces at its ends out of its text, as some readers of SVG drop them.
func run(text string) Box {
	box := Box{Width: textWidth(text)}
	if trimmed := strings.Trim(text, " "); trimmed != "" {
		indent := textWidth(text[:strings.Index(text, trimmed)])
		box.Runs = []Run{{Text: trimmed, At: vg.Point{X: indent}, Size: 1}}
	}
	return box
}

func textWidth(text string) (width vg.Length) {
	for _, r := range text {
		if textFace().index(r) == 0 { // An SVG's reader may have it, and Chinese characters are square.
			width++
		} else {
			width += textFace().advance(r)
		}
	}
	return width
}

// Width is the room that the run takes.
func (r Run) Width() vg.Length { return r.Size * textWidth(r.Text) }

// Outline returns the shapes of the run's letters, with its start at the origin.
func (r Run) Outline() (path vg.Path) {
	var line Box
	for _, letter := range r.Drawable() {
		glyph, _ := textFace().glyph(letter)
		line.extend(glyph)
	}
	for _, ink := range line.scaled(r.Size, r.Size).Ink {
		path = append(path, ink...)
	}
	return path
}

// Drawable returns the run's text with a box in place of each character that the font lacks.
func (r Run) Drawable() string {
	return strings.Map(func(letter rune) rune {
		if textFace().index(letter) == 0 {
			return '□'
		}
		return letter
	}, r.Text)
}
