package tex

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/plot/vg"
)

// A parser reads TeX from left to right, and sets each part as it is read.
type parser struct {
	rest string
	err  error // the first mistake, after which nothing more is read
}

// A style is how the parts of a group are set.
type style struct {
	size     vg.Length
	alphabet alphabet
}

// setFormula sets what stood between two dollar signs, at a type size of 1.
func setFormula(source string) (Box, error) {
	if len(source) > maxFormula {
		return Box{}, fmt.Errorf("the formula is longer than %d characters", maxFormula)
	}
	p := parser{rest: source}
	formula := p.group(style{size: 1, alphabet: italic}, "")
	return formula.scaled(mathSize, mathSize), p.err
}

func (p *parser) fail(err error) atom {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
	return atom{}
}

// peek returns the next character or command, or "" at the end. Spaces mean nothing in a formula.
func (p *parser) peek() string {
	p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	name, isCommand := strings.CutPrefix(p.rest, `\`)
	_, length := utf8.DecodeRuneInString(name)
	if !isCommand {
		return name[:length]
	}
	letters := len(name) - len(strings.TrimLeftFunc(name, isLatin))
	return p.rest[:1+max(length, letters)]
}

func (p *parser) next() string {
	token := p.peek()
	p.rest = p.rest[len(token):]
	return token
}

// group sets all that comes before the closing token, and takes that too.
func (p *parser) group(s style, closing string) Box {
	var atoms []atom
	for p.peek() != closing {
		if p.peek() == "" {
			return p.fail(fmt.Errorf("a %s is missing", closing)).Box
		}
		if switched, ok := switches[p.peek()]; ok {
			p.next()
			s.alphabet = switched
			continue
		}
		atoms = append(atoms, p.scripted(s))
	}
	p.next()
	return spaced(atoms, s)
}

// scripted sets an atom with its subscript, superscript and primes.
func (p *parser) scripted(s style) atom {
	var base atom
	if !strings.Contains("_^'", p.peek()) {
		base = p.atom(s)
	}
	var sub, super Box
	seen := map[string]bool{}
	for p.peek() != "" && strings.Contains("_^'", p.peek()) {
		mark := p.next()
		switch {
		case mark == "'": // The font's prime is already small and raised.
			super.add(p.character('′', s).Box, super.Width, -superscriptRise*s.size)
		case seen[mark]:
			return p.fail(fmt.Errorf("one symbol has two of %s: put braces round what belongs together", mark))
		case mark == "_":
			sub = p.atom(s.script()).Box
		default:
			super.extend(p.atom(s.script()).Box)
		}
		seen[mark] = true
	}
	return withScripts(base, sub, super, s)
}

// atom sets one character, one group, or one command with its arguments.
func (p *parser) atom(s style) atom {
	token := p.next()
	switch token {
	case "{":
		return atom{Box: p.group(s, "}")}
	case "", "_", "^":
		return p.fail(errors.New("an argument is missing"))
	case "}", `\right`:
		return p.fail(fmt.Errorf("%s closes nothing", token))
	}
	if space, ok := spaces[token]; ok {
		return atom{Box: Box{Width: space * s.size}, class: glue}
	}
	if name, isCommand := strings.CutPrefix(token, `\`); isCommand {
		return p.command(name, s)
	}
	r, _ := utf8.DecodeRuneInString(token)
	return p.character(r, s)
}

func (p *parser) command(name string, s style) atom {
	if r, ok := symbols()[name]; ok {
		return p.character(r, s)
	}
	if a, ok := alphabets[name]; ok {
		s.alphabet = a
		return p.atom(s)
	}
	if mark, ok := accents[name]; ok {
		return accented(p.atom(s), mark, strings.HasPrefix(name, "wide"), s)
	}
	if strings.Contains(functions, " "+name+" ") {
		return function(name, s)
	}
	switch name {
	case "frac", "tfrac", "dfrac":
		above := p.atom(s.script())
		below := p.atom(s.script())
		return fraction(above.Box, below.Box, s)
	case "sqrt":
		return p.root(s)
	case "overline":
		return atom{Box: overlined(p.atom(s).Box, s)}
	case "text", "textrm", "mbox":
		return atom{Box: words(p.text(), s.size/mathSize)}
	case "operatorname":
		s.alphabet = roman
		return atom{Box: p.atom(s).Box, class: operator}
	case "left":
		left := p.delimiter(s)
		inner := p.group(s, `\right`)
		return fenced(left, inner, p.delimiter(s), s)
	case "big", "Big", "bigl", "bigr", "Bigl", "Bigr": // A label is one line, so these keep their size.
		return p.atom(s)
	case "limits", "nolimits", "displaystyle", "textstyle":
		return atom{class: glue}
	}
	return p.fail(fmt.Errorf(`the command \%s is not known`, name))
}

func (p *parser) root(s style) atom {
	var degree Box
	if p.peek() == "[" {
		p.next()
		degree = p.group(s.script().script(), "]")
	}
	return root(degree, p.atom(s).Box, s)
}

// delimiter sets what follows \left or \right, where a full stop is nothing.
func (p *parser) delimiter(s style) Box {
	if p.peek() == "." {
		p.next()
		return Box{}
	}
	return p.atom(s).Box
}

var unescape = strings.NewReplacer(`\_`, "_", `\$`, "$", `\%`, "%", `\&`, "&", `\#`, "#", "\n", " ")

// text reads the argument of \text, in which spaces count.
func (p *parser) text() string {
	opening := p.next()
	inner, rest, closed := strings.Cut(p.rest, "}")
	if opening != "{" || !closed {
		p.fail(errors.New(`\text needs its words in braces`))
		return ""
	}
	p.rest = rest
	return strings.Map(legible, unescape.Replace(inner))
}

func (p *parser) character(r rune, s style) atom {
	if typeset, ok := typed[r]; ok {
		r = typeset
	}
	styled := s.alphabet.letter(r)
	if mathFace().index(styled) == 0 {
		return p.fail(fmt.Errorf(`the font of mathematics has no %q in that style: put it in \text{…}`, r))
	}
	glyph, bounds := mathFace().glyph(styled)
	return atom{
		Box:      glyph.scaled(s.size, s.size),
		class:    classOf(r),
		overhang: max(0, bounds.Max.X-glyph.Width) * s.size,
		slanted:  styled != r && s.alphabet.slanted,
	}
}
