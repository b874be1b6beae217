package plot

import "unicode"

// The most characters of a title, label or name, and of a tick's name, which takes its room from the panel.
const maxText, maxTickText = 200, 40

// legible returns a user's text without what XML forbids and no font can draw.
func legible(text string) string { return legibleWithin(maxText, text) }

func legibleWithin(limit int, text string) string {
	var shown []rune
	for _, r := range text {
		if len(shown) == limit {
			return string(shown[:limit-1]) + "…"
		}
		switch {
		case r == '\t' || r == '\r':
			r = ' '
		case r != '\n' && unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point):
			r = unicode.ReplacementChar
		}
		shown = append(shown, r)
	}
	return string(shown)
}
