package tex

import (
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Unbroken is a width at which no line is broken.
const Unbroken = vg.Length(math.MaxFloat64)

// An Alignment is the share of a line's spare room that lies to its left.
type Alignment vg.Length

// The alignments.
const (
	Left    Alignment = 0
	Centred Alignment = 0.5
)

// leading is the room between two lines, in ems.
const leading = 0.12

// Set lays the text out at a type size, in lines of at most the given width. A formula is never broken.
func (t Text) Set(size, width vg.Length, align Alignment) Box {
	lines := t.broken(width / size)
	var widest vg.Length
	for _, line := range lines {
		widest = max(widest, line.Width)
	}
	var block Box
	for i, line := range lines {
		var baseline vg.Length
		if i > 0 {
			baseline = -block.Descent - leading - line.Ascent
		}
		block.add(line, vg.Length(align)*(widest-line.Width), baseline)
	}
	return block.scaled(size, size)
}

// A breaker fills lines from left to right, at a type size of 1.
type breaker struct {
	width vg.Length
	lines []Box
	line  Box    // the current one, without its pending text
	text  string // pending, so that a line's words become one run
}

func (t Text) broken(width vg.Length) []Box {
	if t == nil {
		return nil
	}
	b := breaker{width: width}
	for _, p := range t {
		if p.formula != nil {
			b.makeRoom(p.formula.Width)
			b.line.extend(words(b.text, 1))
			b.line.extend(*p.formula)
			b.text = ""
		}
		for i, paragraph := range strings.Split(p.plain, "\n") {
			if i > 0 {
				b.endLine()
			}
			for word := range strings.SplitAfterSeq(paragraph, " ") {
				b.addWord(word)
			}
		}
	}
	if b.used() > 0 { // A YAML block ends in a newline, which starts no line.
		b.endLine()
	}
	return b.lines
}

func (b *breaker) used() vg.Length { return b.line.Width + words(b.text, 1).Width }

// addWord breaks a word only if no line could hold it.
func (b *breaker) addWord(word string) {
	needed := words(strings.TrimSuffix(word, " "), 1).Width
	if needed <= b.width {
		b.makeRoom(needed)
		b.text += word
		return
	}
	for _, letter := range word {
		b.makeRoom(words(string(letter), 1).Width)
		b.text += string(letter)
	}
}

func (b *breaker) makeRoom(needed vg.Length) {
	if used := b.used(); needed > 0 && used > 0 && used+needed > b.width {
		b.endLine()
	}
}

func (b *breaker) endLine() {
	b.line.extend(words(strings.TrimRight(b.text, " "), 1))
	b.lines = append(b.lines, b.line)
	b.line, b.text = Box{}, ""
}
