package tex

import (
	"gonum.org/v1/plot/vg"
)

// The measures of a formula, in ems. They are TeX's for mathematics within a line (The TeXbook, appendix G),
// except that the smallest type is larger, as a figure's is small already.
const (
	scriptSize      = 0.7
	smallestSize    = 0.55
	superscriptRise = 0.38
	subscriptDrop   = 0.17
	axisHeight      = 0.25 // of a minus sign, and of a fraction's bar
	xHeight         = 0.44
	ruleThickness   = 0.045
	clearance       = 0.1 // between a rule and what it covers
	thinSpace       = 3. / 18
	mediumSpace     = 4. / 18
	thickSpace      = 5. / 18
)

// A class decides the space round an atom.
type class int

const (
	ordinary class = iota
	operator
	binary
	relation
	opening
	closing
	punctuation
	glue // a space that was asked for
)

// An atom is one part of a formula, already set.
type atom struct {
	Box
	class    class
	overhang vg.Length // how far a slanted letter leans out of its box
	slanted  bool
}

func (s style) script() style {
	s.size = max(smallestSize, s.size*scriptSize)
	return s
}

// spaced joins atoms, with the spaces that their classes ask for.
func spaced(atoms []atom, s style) (row Box) {
	before := opening
	for i, a := range atoms {
		hasOperands := (before == ordinary || before == closing) && i+1 < len(atoms)
		if a.class == binary && !hasOperands { // It is a sign, as in −1.
			a.class = ordinary
		}
		if a.class != glue {
			if i > 0 {
				row.Width += spaceBetween(before, a.class, s) * s.size
			}
			before = a.class
		}
		start := row.Width
		row.add(a.Box, start, 0)
		row.Width = start + a.Width + a.overhang // A space may be negative.
	}
	return row
}

func spaceBetween(left, right class, s style) vg.Length {
	switch {
	case left == operator && (right == ordinary || right == operator):
		return thinSpace
	case right == operator && (left == ordinary || left == closing):
		return thinSpace
	case s.size < 1 || left == opening || right == closing || right == punctuation:
		return 0
	case left == punctuation:
		return thinSpace
	case (left == relation) != (right == relation):
		return thickSpace
	case left == binary || right == binary:
		return mediumSpace
	}
	return 0
}

// withScripts puts a subscript and a superscript, of which either may be empty, beside a base.
func withScripts(base atom, sub, super Box, s style) atom {
	if sub.Width == 0 && super.Width == 0 {
		return base
	}
	const scriptSpace, overlap, leastGap = 0.05, 0.3, 0.16
	rise := max(superscriptRise*s.size, base.Ascent-overlap*s.size)
	drop := max(subscriptDrop*s.size, base.Descent-clearance*s.size)
	scripted := atom{class: base.class}
	scripted.extend(base.Box)
	if super.Width > 0 {
		drop = max(drop, leastGap*s.size+sub.Ascent+super.Descent-rise)
		scripted.add(super, base.Width+base.overhang, rise)
	}
	if sub.Width > 0 {
		scripted.add(sub, base.Width, -drop)
	}
	scripted.Width += scriptSpace * s.size
	return scripted
}

// accented puts a combining mark over a base. A wide one is stretched to cover it.
func accented(base atom, mark rune, wide bool, s style) atom {
	const slant = 0.22 // of Latin Modern's italic
	glyph, bounds := mathFace().glyph(mark)
	across := s.size
	if wide {
		across = max(across, 0.9*base.Width/bounds.Size().X)
	}
	centre := base.Width / 2
	if base.slanted {
		centre += slant * base.Ascent / 2
	}
	marked := atom{class: base.class, overhang: base.overhang}
	marked.extend(base.Box)
	left := centre - across*(bounds.Min.X+bounds.Max.X)/2
	marked.add(glyph.scaled(across, s.size), left, max(0, base.Ascent-xHeight*s.size))
	marked.Width = base.Width
	return marked
}

// function sets a name such as log.
func function(name string, s style) atom {
	var letters Box
	for _, r := range name {
		glyph, _ := mathFace().glyph(r)
		letters.extend(glyph)
	}
	return atom{Box: letters.scaled(s.size, s.size), class: operator}
}

func fraction(above, below Box, s style) atom {
	gap, thickness := clearance*s.size, ruleThickness*s.size
	width := max(above.Width, below.Width) + gap
	bar := axisHeight*s.size - thickness/2
	var f atom
	f.add(above, gap+(width-above.Width)/2, bar+thickness+gap+above.Descent)
	f.add(rule(width, thickness), gap, bar)
	f.add(below, gap+(width-below.Width)/2, bar-gap-below.Ascent)
	f.Width += gap
	return f
}

func overlined(inner Box, s style) (lined Box) {
	lined.extend(inner)
	lined.add(rule(inner.Width, ruleThickness*s.size), 0, inner.Ascent+clearance*s.size)
	return lined
}

// root puts a radical sign, with its degree, before what it covers.
func root(degree, inner Box, s style) (r atom) {
	const leastAscent, leastDescent, tuck = 0.6, 0.15, 0.5
	inner.Ascent = max(inner.Ascent, leastAscent*s.size)
	covered := overlined(inner, s)
	height := covered.Ascent + max(covered.Descent, leastDescent*s.size)
	sign, _ := mathFace().glyph('√')
	sign = sign.scaled(s.size, height/sign.Height())
	r.add(degree, 0, covered.Ascent-0.4*height)
	r.add(sign, max(0, degree.Width-tuck*s.size), covered.Ascent-sign.Ascent)
	r.extend(covered)
	return r
}

// fenced puts brackets round a box, stretched about the axis until they are about as tall.
func fenced(left, inner, right Box, s style) (f atom) {
	axis := axisHeight * s.size
	stretch := max(1, 2*max(inner.Ascent-axis, inner.Descent+axis)/s.size)
	f.add(left.scaled(1, stretch), 0, axis-axis*stretch)
	f.extend(inner)
	f.add(right.scaled(1, stretch), f.Width, axis-axis*stretch)
	return f
}
