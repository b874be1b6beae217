// Package tex lays out a figure's labels: plain text, and TeX mathematics between dollar signs.
// Start at Parse, which gives a Text, and Text.Set, which gives a Box that is ready to draw.
//
// It has its own small TeX, since the Go libraries that read formulas set no subscripts or superscripts.
package tex

import (
	"fmt"
	"strings"
	"unicode"
)

// A Text is a label before it has a size. Texts are joined as slices are.
type Text []piece

// A piece is plain text or, if it has a formula, mathematics at a type size of 1.
type piece struct {
	plain   string
	formula *Box
}

// maxLength is the most characters of plain text that are shown in one piece.
const maxLength = 200

// maxFormula is the most bytes of TeX in one formula. It also bounds how deep groups can nest.
const maxFormula = 1000

// Plain returns text in which no character is special, as users' data need.
func Plain(text string) Text { return Shortened(text, maxLength) }

// Shortened is Plain, cut to so many characters.
func Shortened(text string, limit int) Text {
	var shown []rune
	for _, r := range text {
		if len(shown) == limit {
			shown[limit-1] = '…'
			break
		}
		shown = append(shown, legible(r))
	}
	if shown == nil {
		return nil
	}
	return Text{{plain: string(shown)}}
}

// legible replaces what XML forbids and no font can draw.
func legible(r rune) rune {
	switch {
	case r == '\t' || r == '\r':
		return ' '
	case r != '\n' && unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point):
		return unicode.ReplacementChar
	}
	return r
}

// Superscript returns plain text that is small and raised, as the exponent of a number on an axis is.
func Superscript(text string) Text {
	var raised Box
	raised.add(words(text, scriptSize), 0, superscriptRise)
	return Text{{formula: &raised}}
}

// Parse reads a label in which $…$ is mathematics and $$ is a dollar sign. Any other dollar sign is itself.
func Parse(label string) (text Text, err error) {
	var plain strings.Builder
	for label != "" {
		before, after, found := strings.Cut(label, "$")
		plain.WriteString(before)
		if !found {
			break
		}
		source, rest, isFormula := cutFormula(after)
		if !isFormula {
			plain.WriteByte('$')
			label = strings.TrimPrefix(after, "$")
			continue
		}
		formula, err := setFormula(source)
		if err != nil {
			return nil, fmt.Errorf("in $%.60s$: %w", source, err)
		}
		text = append(text, Plain(plain.String())...)
		text = append(text, piece{formula: &formula})
		plain.Reset()
		label = rest
	}
	return append(text, Plain(plain.String())...), nil
}

// cutFormula takes what follows a dollar sign up to the next one, and reports whether that is a formula.
// What lies between two prices, as in "$5 to $9", "$5-$9" or "cost ($) by price ($)", is none.
func cutFormula(text string) (source, rest string, ok bool) {
	end := 0
	for end < len(text) && text[end] != '$' {
		if text[end] == '\\' {
			end++
		}
		end++
	}
	if end == 0 || end >= len(text) {
		return "", "", false
	}
	source, rest = text[:end], text[end+1:]
	opens := !strings.ContainsAny(source[:1], " \n)]")
	closes := !strings.ContainsAny(source[end-1:], " \n([")
	prices := startsWithDigit(source) && startsWithDigit(rest) && !strings.Contains(source, `\`)
	return source, rest, opens && closes && !prices
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }
